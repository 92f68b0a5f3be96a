"""fipa-request, to many agents at once."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field

from adsum.kernel.asking import TIMEOUT
from adsum.kernel.errors import AskError
from adsum.kernel.speaker import Speaker, To
from adsum_ontologies import Action


@dataclass
class Replies[R]:
    """What each agent answered, by its name. Every agent asked is in one of the two."""

    results: dict[str, R] = field(default_factory=dict)
    errors: dict[str, AskError] = field(default_factory=dict)


def distinct_names(speaker: Speaker, agents: Iterable[To]) -> list[str]:
    if isinstance(agents, str):
        raise TypeError(f"expected several agents, such as [{agents!r}]")
    return list(dict.fromkeys(map(speaker._port.router.short, agents)))


class Requesting(Speaker):
    async def ask_many[R](
        self, agents: Iterable[To], action: Action[R], *, timeout: float = TIMEOUT
    ) -> Replies[R]:
        """Request one action of several agents at the same time."""
        names = distinct_names(self, agents)

        async def outcome(name: str) -> R | AskError:
            try:
                result: R = await self._ask("request", name, action, None, timeout)
            except AskError as error:
                return error
            return result

        replies = Replies[R]()
        for name, answer in zip(names, await asyncio.gather(*map(outcome, names)), strict=True):
            if isinstance(answer, AskError):
                replies.errors[name] = answer
            else:
                replies.results[name] = answer
        return replies

"""What a handler raises to decline, and what an asker catches."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from adsum_ontologies.common import Reason


class Decline(Exception):
    """Ends a turn, undoes its changes and answers the message with `act`."""

    act: ClassVar[str]
    code: ClassVar[str]

    def __init__(self, text: str = "", *, code: str = "", args: tuple[str, ...] = ()) -> None:
        self.reason = Reason(code=code or self.code, args=args, text=text)
        super().__init__(str(self.reason))


class Refuse(Decline):
    """Raise in a handler to say "I will not". The asker gets `Refused`."""

    act, code = "refuse", "refused"


class Fail(Decline):
    """Raise in a handler to say "I tried and could not". The asker gets `Failed`."""

    act, code = "failure", "failed"


class Misunderstand(Decline):
    """Raise in a handler to say "this makes no sense to me". The asker gets `NotUnderstood`."""

    act, code = "not-understood", "unrecognised-value"


@contextmanager
def refusing(*kinds: type[Exception], code: str = "bad-input") -> Iterator[None]:
    """Within the block, a `ValueError`, or else one of `kinds`, is a `Refuse` with its text."""
    caught = kinds or (ValueError,)
    try:
        yield
    except caught as error:
        raise Refuse(str(error), code=code) from None


class AskError(Exception):
    """A message did not get the answer that it asked for. `agent` is who it was sent to."""

    def __init__(self, agent: str, reason: Reason) -> None:
        super().__init__(agent, reason)
        self.agent = agent
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.agent}: {self.reason}"


class Refused(AskError):
    """The agent will not do it."""


class Failed(AskError):
    """The agent tried and failed, or the message could not be delivered."""


class NotUnderstood(AskError):
    """The agent has no handler for the message, or its content is not valid."""


class NoReply(AskError, TimeoutError):
    """The deadline passed. The outcome is unknown: the agent may still act."""


class SpawnError(ValueError):
    """An agent could not be created or started."""


class NameTaken(SpawnError):
    """Another agent or a client has the name."""


class ReadOnlyError(TypeError):
    """State was written outside a turn."""

    def __init__(self) -> None:
        super().__init__(
            "state and store can be changed only in a turn; in a concurrent handler or a"
            " background task, write inside `async with self.turn():`"
        )


ERRORS: dict[str, type[AskError]] = {
    "refuse": Refused,
    "reject-proposal": Refused,
    "failure": Failed,
    "not-understood": NotUnderstood,
}
"""The acts that say no, and what each raises for an asker."""

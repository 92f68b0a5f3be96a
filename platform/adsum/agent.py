"""The class that every agent extends."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, cast

from pydantic import BaseModel, ConfigDict

from adsum.acl import AID, Message
from adsum.initiator import Initiator
from adsum.kernel.agent import BaseAgent
from adsum.kernel.errors import Refuse, Refused
from adsum.kernel.router import AMS
from adsum.protocols.follow import Following
from adsum.services.adverts import Offered


class State(BaseModel):
    """A base for an agent's state. Any pydantic model will do; this one imports faster."""

    model_config = ConfigDict(defer_build=True, extra="forbid")


class Agent[S = Any](Following[S], Initiator):
    """An agent. `Agent[Model]` has `self.state`, which survives errors, restarts and moves."""

    services: Sequence[Offered] = ()
    """What the DF lists for this agent from its spawn until it ends."""

    wire_name: ClassVar[str] = ""
    """The name under which the class is stored and spawned, if not its own in kebab-case."""

    async def spawn[A: BaseAgent[Any]](
        self, kind: type[A], /, name: str | None = None, *, state: Any = None, **settings: Any
    ) -> A:
        """Start another agent on this node. `settings` go to its `__init__`.

        A start hook runs again after a restart, so there an agent that exists is just returned.
        """
        node = self._port.node
        existing = node.cells.get(name or "")
        if self._port.stop_reason is not None and existing and type(existing.agent) is kind:
            return existing.agent
        return cast("A", (await node.spawn(kind, name, state, settings)).agent)

    def erase_dead_letters(self, unwanted: Callable[[Message], bool]) -> None:
        """Wipe this node's dead letters with such a message, as when somebody withdraws consent."""
        self._port.router.dead_letters.erase(unwanted)

    async def move(self, node: str) -> None:
        """Go to another node when this turn ends. Raises `Refused` if that cannot be.

        If the move fails later all the same, the agent stays and gets a `failure` from the AMS.
        """
        try:
            await self._port.node.move_later(self._port, node)
        except Refuse as refusal:
            raise Refused(AMS, refusal.reason) from None

    async def clone(self, name: str | None = None, *, node: str | None = None) -> AID:
        """Start a copy with the state and store as they are now, at the present step."""
        try:
            return await self._port.node.clone(self._port, name, node)
        except Refuse as refusal:
            raise Refused(AMS, refusal.reason) from None

"""What a node needs to know of the other nodes of its platform."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from adsum.kernel.errors import Refuse
from adsum.kernel.journal import Tables
from adsum_ontologies import Action
from adsum_ontologies.control import AgentInfo, NodeInfo

if TYPE_CHECKING:
    from adsum.kernel.agent import BaseAgent
    from adsum.kernel.cell import Cell


ONWARD = "onward"
"""The note on an agent that is due at another node."""


def steward_of(node: str) -> str:
    """The name of the agent that carries out the AMS's commands on a node."""
    return f"node:{node}"


def unknown_node(node: str) -> Refuse:
    return Refuse(f"there is no node named {node!r}", code="unknown-node")


class Network:
    """This base is a platform with one node. A transport puts its own in `Node.network`."""

    role = "main"

    @property
    def linked(self) -> bool:
        """False on a leaf that has no link to its hub."""
        return True

    def others(self) -> list[NodeInfo]:
        """The nodes besides this one."""
        return []

    def home_of(self, agent: str) -> str | None:
        """The other node that has an agent."""
        return None

    def absent(self) -> Iterable[AgentInfo]:
        """The agents of nodes that cannot be asked now."""
        return ()

    async def claim(self, agent: str) -> None:
        """Reserve a name for an agent that is about to be created here, or raise `SpawnError`."""

    def attached(self, client: str) -> None:
        """A claimed name has gone to a client."""

    def release(self, agent: str) -> None:
        """Give up a claimed name that no agent came to have, or a client's."""

    def forget(self, agent: str) -> bool:
        """Give up on an agent whose node is away, if this is one."""
        return False

    def ordered(self, command: Action[Any]) -> None:
        """The AMS is passing on the operator's command to another node."""

    async def take_stock(self) -> None:
        """Wait until the stored agents that are due to resume here have done so."""

    def stand_by(self, agent: str, kind: type[BaseAgent[Any]]) -> bool:
        """Offer to create an agent if the node that has it is lost. False if none ever is."""
        return False

    async def caught_up(self) -> None:
        """Wait until the other nodes can see the agents that were created here."""

    def store(self) -> None:
        """Put in the journal the mail that other nodes have not yet acknowledged."""

    def stopping(self) -> None:
        """This node takes on no more agents."""

    def classes_changed(self) -> None:
        """A class has been installed here."""

    async def check_move(self, cell: Cell, node: str) -> None:
        """Raise `Refuse` with the cause if an agent could not go to `node` now."""
        raise unknown_node(node)

    async def move(self, cell: Cell, node: str) -> None:
        """Move an agent between two of its turns. If this raises `Refuse`, it has stayed."""
        raise unknown_node(node)

    async def clone(self, name: str, likeness: Tables, node: str) -> None:
        """Start a copy of an agent on another node."""
        raise unknown_node(node)

"""Who is on a node, and how much of that a participant may see."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator

from adsum.kernel.cell import Cell
from adsum.kernel.client import Inbox
from adsum.kernel.network import steward_of
from adsum.kernel.node import Node
from adsum.services.reports import agent_info
from adsum_ontologies.control import AgentInfo, NodeInfo

_FIGURES = {"last_error": None, "step": None, "turns": 0, "mailbox": 0, "errors": 0}


async def paced[T](items: Iterable[T], stretch: int = 1000) -> AsyncIterator[T]:
    """The items of a long list, with a pause after each stretch in which other agents go on."""
    for count, item in enumerate(items, 1):
        yield item
        if not count % stretch:
            await asyncio.sleep(0)


def residents(node: Node, name: str | None) -> Iterator[AgentInfo]:
    """A node's agents and listed clients: all, or those of this name in any letter case."""
    routes = node.router.routes
    names: Iterable[str] = node.cells | routes if name is None or not node.has(name) else (name,)
    if name is not None:
        names = (known for known in names if same_name(known, name))
    for known in names:
        found = node.cells.get(known) or routes.get(known)
        if isinstance(found, Cell) and known != steward_of(node.name):
            yield agent_info(found)
        elif isinstance(found, Inbox) and found.listed:
            waiting = len(found.box)
            yield AgentInfo(
                name=known, kind="client", node=node.name, state="active", mailbox=waiting
            )


def same_name(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()


class Outlook:
    """What one participant may see: nothing of any other, and no figures."""

    def __init__(self, node: Node, viewer: str) -> None:
        self._node, self._viewer = node, viewer
        self._home = node.network.home_of(viewer) or viewer.rpartition(":")[2]
        self._open = {
            one.name: one
            for one in (node.info(), *node.network.others())
            if one.role != "leaf" or one.owner == "operator" or one.name == self._home
        }

    def nodes(self) -> Iterator[NodeInfo]:
        for name, one in self._open.items():
            yield one if self._owns(name) else one.model_copy(update={"agents": None})

    def agent(self, info: AgentInfo) -> AgentInfo | None:
        seen = self.sees(info.name, info.kind, info.node)
        return info.model_copy(update=_FIGURES) if seen else None

    def sees(self, name: str, kind: str, node: str) -> bool:
        public = node in self._open and self._public(name, kind)
        return public or name == self._viewer or self._owns(node)

    def _public(self, name: str, kind: str) -> bool:
        if kind == "client":
            client = self._node.router.routes.get(name)
            return isinstance(client, Inbox) and not client.guest
        return kind not in self._node.classes or not self._node.classes[kind].unlisted

    def _owns(self, node: str) -> bool:
        own = self._open.get(node) if node == self._home else None
        return own is not None and own.role == "leaf" and own.owner != "operator"

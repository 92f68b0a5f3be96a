"""A hub's record of its leaves, and of the names that live on them."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from adsum.kernel.journal import Journal, Tables

_LOG = "!roster"


class Leaf(Struct):
    identity: int
    operator: bool
    classes: tuple[str, ...] = ()
    killed: tuple[str, ...] = ()
    """Its agents that were killed while it was away, and that it has yet to delete."""


class Home(Struct):
    """Where a name lives. The hub's own agents have one only if they have moved."""

    node: str
    born: str
    epoch: int
    kind: str = "client"
    durable: bool = False
    entry: bytes | None = None
    """Its DF entry as JSON."""
    own_entry: bool = False
    """Whether the agent has changed its entry, which then outranks what its class declares."""
    sent_with: bytes | None = None
    """A digest of the class and settings with which a trusted node sent it off."""


class Roster:
    def __init__(self, journal: Journal | None, logs: dict[str, Tables]) -> None:
        stored = logs.get(_LOG, {})
        self._journal = journal
        self.on_change: Callable[[str], None] = lambda name: None
        self.leaves = msgspec.convert(stored.get("leaves", {}), dict[str, Leaf])
        self.homes = msgspec.convert(stored.get("homes", {}), dict[str, Home])
        self.agents = Counter[str]()
        """How many agents each node has."""
        self._names: dict[str, dict[str, bool]] = {}
        self._node_of: dict[str, str] = {}
        for name, home in self.homes.items():
            self._index(name, home)

    def put_leaf(self, name: str, leaf: Leaf) -> None:
        self.leaves[name] = leaf
        self._store("leaves", name, leaf)

    def drop_leaf(self, name: str) -> None:
        del self.leaves[name]
        self._store("leaves", name, None)

    def put_home(self, name: str, home: Home | None) -> None:
        if home is None:
            del self.homes[name]
        else:
            self.homes[name] = home
        self._index(name, home)
        self._store("homes", name, home)
        self.on_change(name)

    def _index(self, name: str, home: Home | None) -> None:
        if (before := self._node_of.pop(name, None)) is not None:
            self.agents[before] -= self._names[before].pop(name)
            if not self._names[before]:
                del self._names[before], self.agents[before]
        if home is not None:
            self._node_of[name] = home.node
            self._names.setdefault(home.node, {})[name] = is_agent = home.kind != "client"
            self.agents[home.node] += is_agent

    def names_on(self, node: str) -> list[str]:
        return list(self._names.get(node, ()))

    def count_on(self, node: str) -> int:
        return len(self._names.get(node, ()))

    def _store(self, table: str, key: str, value: Any) -> None:
        if self._journal is not None:
            change = self._journal.change(_LOG)
            change.tables[table][key] = value and msgspec.structs.asdict(value)
            change.scrub |= value is None

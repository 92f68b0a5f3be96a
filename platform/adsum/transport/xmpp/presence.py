"""The life cycle as XMPP presence."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from itertools import islice

import msgspec

from adsum.kernel.cell import Cell
from adsum.kernel.errors import AskError
from adsum.runtime import Platform
from adsum.storage.folder import write_private
from adsum.transport.xmpp.addresses import Addresses
from adsum.transport.xmpp.stanzas import escape, quote

log = logging.getLogger("adsum")

_SHOW = {"active": "", "waiting": "away", "suspended": "dnd", "initiated": "xa", "transit": "xa"}
"""Any other state is `unavailable`."""
_GONE = "gone"
_WATCHES = 100_000
_LISTED = 100
_SOON = 0.05
_ROUND = 2.0


class _Stored(msgspec.Struct):
    version: int
    watchers: dict[str, set[str]]


def _stanza(sender: str | None, to: str | None, kind: str | None, inside: str = "") -> bytes:
    given = {"from": sender, "to": to, "type": kind}
    attributes = "".join(f" {name}={quote(value)}" for name, value in given.items() if value)
    return f"<presence{attributes}>{inside}</presence>".encode()


class AccountPresence:
    """An account has one presence. Its status lists this node's agents and their states."""

    def __init__(self, platform: Platform, write: Callable[[bytes], None], shown: bool) -> None:
        self._node, self._write = platform.node, write
        self.shown = shown
        self._news = asyncio.Event()

    def created(self, cell: Cell) -> None:
        self._news.set()

    changed = created

    def ended(self, cell: Cell, reason: str) -> None:
        self._news.set()

    def asked(self, kind: str, watcher: str, agent: str | None) -> None:
        if kind == "subscribe":
            self._write(_stanza(None, watcher, "subscribed"))
            self._news.set()

    def announce(self) -> None:
        if self.shown:
            cells = islice(self._node.cells.values(), _LISTED)
            states = ", ".join(f"{cell.name} {cell.failed or cell.life}" for cell in cells)
            self._write(_stanza(None, None, None, f"<status>{escape(states)}</status>"))

    async def run(self) -> None:
        while True:
            await self._news.wait()
            await asyncio.sleep(_SOON)
            self._news.clear()
            self.announce()

    def close(self) -> None:
        self._write(_stanza(None, None, "unavailable"))


class ComponentPresence:
    """Each agent has its own. A server keeps no roster for a component, so this does."""

    def __init__(
        self, platform: Platform, write: Callable[[bytes], None], addresses: Addresses
    ) -> None:
        self._platform, self._write, self._addresses = platform, write, addresses
        self._node = platform.node
        self._file = platform.data and platform.data / "xmpp-watchers.json"
        self._watchers = self._load()
        """By the agent's name in lower case, as an address has it."""
        self._count = sum(map(len, self._watchers.values()))
        self._unsaved = False
        self._told: dict[str, str] = {}
        self._local = {name.lower(): cell for name, cell in self._node.cells.items()}
        self._far: dict[str, str] = {}

    def _load(self) -> dict[str, set[str]]:
        if self._file is None or not self._file.exists():
            return {}
        with contextlib.suppress(msgspec.DecodeError):
            stored = msgspec.json.decode(self._file.read_bytes(), type=_Stored)
            if stored.version == 1:
                return stored.watchers
        raise ValueError(f"{self._file} is damaged, or from a later version; remove it")

    def _save(self) -> None:
        if self._unsaved and self._file is not None:
            self._unsaved = False
            try:
                write_private(self._file, msgspec.json.encode(_Stored(1, self._watchers)).decode())
            except OSError as error:
                log.warning("cannot save who watches the agents' presence: %s", error)

    def created(self, cell: Cell) -> None:
        self._local[cell.name.lower()] = cell
        self._tell(cell.name.lower())

    changed = created

    def ended(self, cell: Cell, reason: str) -> None:
        agent = cell.name.lower()
        if reason != "failed":
            self._local.pop(agent, None)
            self._far.pop(agent, None)
        if reason == "move":
            self._far[agent] = "transit"
        self._tell(agent)

    def _state(self, agent: str) -> str:
        cell = self._local.get(agent)
        return (cell.failed or cell.life.value) if cell else self._far.get(agent, _GONE)

    def _tell(self, agent: str) -> None:
        if agent in self._watchers and self._told.get(agent) != (state := self._state(agent)):
            self._told[agent] = state
            for watcher in self._watchers[agent]:
                self._show(agent, watcher, state)

    def _show(self, agent: str, watcher: str, state: str) -> None:
        show = _SHOW.get(state)
        inside = f"{f'<show>{show}</show>' if show else ''}<status>{state}</status>"
        kind = "unavailable" if show is None else None
        self._write(_stanza(self._addresses.of(agent), watcher, kind, inside))

    def asked(self, kind: str, watcher: str, agent: str | None) -> None:
        if agent is None:
            return
        address, watchers = self._addresses.of(agent), self._watchers.get(agent, set())
        before = len(watchers)
        if kind == "unsubscribe" or (self._count >= _WATCHES and watcher not in watchers):
            watchers.discard(watcher)
            self._write(_stanza(address, watcher, "unsubscribed"))
        else:
            watchers.add(watcher)
            if kind == "subscribe":
                self._write(_stanza(address, watcher, "subscribed"))
            self._show(agent, watcher, self._state(agent))
        if watchers:
            self._watchers[agent] = watchers
        else:
            self._watchers.pop(agent, None)
            self._told.pop(agent, None)
        self._count += len(watchers) - before
        self._unsaved |= len(watchers) != before

    def announce(self) -> None:
        self._told.clear()
        for agent in self._watchers:
            self._tell(agent)

    async def run(self) -> None:
        """Only the AMS knows the states of other nodes' agents, and it has to be asked."""
        while True:
            await asyncio.sleep(_ROUND)
            self._save()
            far = self._watchers.keys() - self._local.keys()
            if far and (self._far or self._node.network.others()):
                with contextlib.suppress(AskError):
                    agents = (await self._platform.ams.agents()).values()
                    self._far = {a.name.lower(): a.state for a in agents if a.name.lower() in far}
                    for agent in far:
                        self._tell(agent)

    def close(self) -> None:
        self._local, self._far = {}, {}
        for agent in self._watchers:
            self._tell(agent)
        self._save()

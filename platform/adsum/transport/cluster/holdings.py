"""Keeps the cluster's table of names and this node's agents in agreement."""

import asyncio
import contextlib
import logging
from collections.abc import Iterator
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from adsum.acl.content import to_json
from adsum.kernel.agent import BaseAgent
from adsum.kernel.cell import Cell
from adsum.kernel.durable import DurableKeeper
from adsum.kernel.errors import NameTaken
from adsum.storage.jet import HEADERS, fits_subject
from adsum.transport.cluster.membership import Holding
from adsum.transport.star import IN_TRANSIT, in_transit

if TYPE_CHECKING:
    from adsum.transport.cluster.cluster import Cluster

log = logging.getLogger("adsum")

_AT_ONCE = 32
_SWEEP = 120.0


class Holdings:
    """Any change marks a name, and one routine then does whatever that name needs."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.node = cluster.node
        self.membership = cluster.membership
        self.names = cluster.membership.names
        self.claimed: set[str] = set()
        self.ended: set[str] = set()
        self.foreign: set[str] = set()
        """The foreign agents that have used this node's DF."""
        self.standby: dict[str, type[BaseAgent[Any]]] = {}
        self.stopped = False
        self._marked: dict[str, None] = {}
        self._busy: set[str] = set()
        self._oversized: set[str] = set()
        self._task: asyncio.Task[None] | None = None
        self._news = False

    def mark(self, *names: str) -> None:
        self._marked |= dict.fromkeys(names)
        if not self.stopped and (self._task is None or self._task.done()):
            self._task = self.node.start_task(self._work(), "holdings")

    def mark_all(self) -> None:
        self.mark(*self.names.records, *self.node.router.routes, *self.cluster.roster.homes)

    async def settled(self) -> None:
        while self._task is not None and not self._task.done():
            await asyncio.wait([self._task])

    @contextlib.contextmanager
    def busy(self, name: str) -> Iterator[None]:
        """Leave a name to the caller for a while."""
        self._busy.add(name)
        try:
            yield
        finally:
            self._busy.discard(name)
            self.mark(name)

    async def _work(self) -> None:
        while not self.stopped and (
            self._marked or self._news or self.cluster.member() != self.membership.own
        ):
            try:
                await self._round()
            except (OSError, ValueError) as error:
                log.error("cannot update the cluster: %s", error)
                self.cluster.courier.later(1.0, self.mark_all)
                return

    async def _round(self) -> None:
        membership = self.membership
        if (own := self.cluster.member()) != membership.own:
            membership.own, self._news = own, True
            await membership.renew()
        while self._marked and not self.stopped:
            names = [name for name, _ in zip(self._marked, range(_AT_ONCE), strict=False)]
            for name in names:
                del self._marked[name]
            await asyncio.gather(*(self._tend(name) for name in names if name not in self._busy))
        if self._news:
            self._news = False
            await membership.tell_all()

    def mine(self, holding: Holding | None) -> bool:
        own = (self.node.name, self.membership.own.boot)
        return holding is not None and (holding.node, holding.boot) == own

    def orphaned(self, holding: Holding) -> bool:
        return not self.mine(holding) and not self.membership.holds(holding.node, holding.boot)

    def wanted(self, name: str) -> Holding | None:
        """What the table should say of a name, if this node has it."""
        node, cluster = self.node, self.cluster
        entry = self._shared_entry(name)
        own = Holding(node.name, self.membership.own.boot, entry=entry)
        if name in node.services:
            return None
        if cell := node.cells.get(name):
            return replace(own, kind=cell.kind, durable=cell.durable, pinned=in_transit(cell))
        if leaf := cluster.leaf_of(name):
            return replace(own, kind=cluster.roster.homes[name].kind, leaf=leaf)
        if "@" in name or ":" in name:
            return own if entry and (name in self.foreign or node.has(name)) else None
        return own if name in self.claimed or node.has(name) else None

    def _shared_entry(self, name: str) -> bytes | None:
        if (entry := self.cluster.directory.entries.get(name)) is None:
            return None
        data, room = to_json(entry), self.membership.client.max_payload - 4 * HEADERS
        if len(data) <= room and fits_subject(name):
            return data
        if name not in self._oversized:
            self._oversized.add(name)
            log.error("the DF entry of %.80s is too large for NATS; only this node lists it", name)
        return None

    async def put(self, name: str, holding: Holding | None) -> bool:
        self._news = True
        if not await self.names.put(name, holding):
            self.mark(name)
            return False
        if holding is None:
            sweep = self.names.sweep
            self.cluster.courier.later(_SWEEP, lambda: self.node.start_task(sweep(name), "sweep"))
        return True

    async def _tend(self, name: str) -> None:
        held, wanted = self.names.records.get(name), self.wanted(name)
        if self.membership.replaced:
            await self.lose(name)
        elif wanted is not None:
            if held is None or self.mine(held) or self._may_overwrite(name, held, wanted):
                if held != wanted:
                    await self.put(name, wanted)
            else:
                await self.lose(name)
        elif held is None or not (self.mine(held) or self.orphaned(held)):
            self.ended.discard(name)
        elif self.mine(held) and held.durable and name not in self.ended:
            await self._adopt(name)
        elif self.mine(held) or name in self.foreign:
            await self.node.stored()  # its log goes first
            if self.wanted(name) is None and await self.put(name, None):
                self.foreign.discard(name)
                self.ended.discard(name)
        elif self.orphaned(held) and name in self.ended:  # the operator has given it up
            if await self.put(
                name, replace(held, node=self.node.name, boot=self.membership.own.boot)
            ):
                await self.membership.storage.take(name)
                assert self.node.journal is not None
                self.node.journal.reset(name)
        elif self.orphaned(held) and held.leaf is None:
            await self._rescue(name, held)
        self.cluster.show(name)

    def _may_overwrite(self, name: str, held: Holding, wanted: Holding) -> bool:
        if "@" in name or (wanted.leaf and held.node == wanted.node):
            return True  # a node's roster knows best how a move to or from its leaf has ended
        return self.orphaned(held) and not held.durable and held.leaf in (None, wanted.leaf)

    async def claim(self, name: str) -> None:
        if name in self._busy or name in self.claimed:
            raise NameTaken(f"the name {name!r} is taken")
        own = Holding(self.node.name, self.membership.own.boot)
        if name in self.names.records:
            await self.settled()
        with self.busy(name):
            while (held := self.names.records.get(name)) is None or self._may_overwrite(
                name, held, own
            ):
                if await self.put(name, own):
                    self.claimed.add(name)
                    self.ended.discard(name)
                    return
        raise NameTaken(f"the name {name!r} is taken on node {held.leaf or held.node!r}")

    async def may_begin(self, name: str) -> bool:
        """A name is marked durable before its log is begun, so that no log is ever forgotten."""
        while self.mine(held := self.names.records.get(name)) or held is None:
            wanted = self.wanted(name)
            if wanted is None or (held and held.durable) or name in self._busy:
                return held is not None
            await self.put(name, replace(wanted, durable=True))
        return False

    # Taking over

    async def _rescue(self, name: str, held: Holding) -> None:
        if not held.durable:
            kind = self.standby.get(name)
            if kind is None:
                self.cluster.courier.later(self.membership.own.lease / 8, self._expire, name, held)
            elif await self.put(
                name, replace(held, node=self.node.name, boot=self.membership.own.boot)
            ):
                cell = self.node.build(kind, name, {})
                self.node.rebuild(cell)
                self.node.enter(cell)
                self.node.supervisor.invoke(cell)
        elif self._heir(name, held) == self.node.name:
            own = replace(held, node=self.node.name, boot=self.membership.own.boot, arriving=True)
            if await self.put(name, own):
                await self._adopt(name)

    def _expire(self, name: str, held: Holding) -> None:
        """Remove a stateless agent of a dead node, unless a node has stood in for it."""
        if self.names.records.get(name) == held and self.orphaned(held):
            self.node.start_task(self._delete(name), "expire")

    async def _delete(self, name: str) -> None:
        await self.put(name, None)
        self.mark(name)

    def _heir(self, name: str, held: Holding) -> str | None:
        """The node that should resume an agent. Nodes that disagree are sorted out by the put."""
        members = self.membership.members.records
        able = [node for node, one in members.items() if one.alive and held.kind in one.classes]
        if held.node in able or held.pinned:
            return held.node
        return max(able, key=lambda node: blake2b(f"{name} {node}".encode()).digest(), default=None)

    async def _adopt(self, name: str) -> None:
        node, storage = self.node, self.membership.storage
        image = await storage.take(name)
        await self.names.reread(name)
        if not self.mine(self.names.records.get(name)) or node.has(name) or self.stopped:
            storage.let_go(name)
            return
        assert node.journal is not None
        self.mark(name)
        if "state" not in image.get("agent", {}):  # it has ended, or is stateless and has moved
            node.journal.reset(name)
        if "agent" not in image:
            self.ended.add(name)
            return
        # A move to a leaf begins only once the name is pinned.
        unsettled = IN_TRANSIT in image.get("notes", {}) and self.names.records[name].pinned
        cell = node.restore(name, image, stored=True, routed=not unsettled)
        if unsettled:
            self.cluster.settle_soon(cell)
            return
        cell.note(IN_TRANSIT, None)
        if node.awaken(cell):
            node.resend()
            node.supervisor.invoke(cell)

    # Being replaced

    async def lose(self, name: str) -> None:
        """Another node has a name that this one thought its own."""
        if cell := self.node.cells.get(name):
            if name not in self.node.services and self._unroute(cell):
                await self.node.stored()
                self.fence(name)
        elif self.cluster.leaf_of(name):
            self.cluster.roster.put_home(name, None)

    def _unroute(self, cell: Cell) -> bool:
        cell.running = False
        if cell.router.routes.get(cell.name) is cell:
            del cell.router.routes[cell.name]
        return cell.stop_reason != "fenced"

    def fence(self, name: str) -> None:
        """Stop a copy that can commit nothing more, and send on the mail that only it had."""
        node, cell = self.node, self.node.cells.get(name)
        self.membership.storage.let_go(name)
        if cell is None or cell.fenced or not self._unroute(cell):
            return
        log.warning("%s has been taken over by another node", name)
        mails = cell.open_mail()
        if isinstance(keeper := cell.keeper, DurableKeeper):
            mails = [mail for mail in keeper.unwritten() if node.has(mail.sender)]
            keeper.close("fenced")
        node.supervisor.end(cell, "fenced")
        for mail in mails:
            node.router.deliver(replace(mail))

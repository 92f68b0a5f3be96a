"""Moves and clones from one member of a cluster to another."""

import asyncio
import contextlib
from typing import TYPE_CHECKING

from msgspec import msgpack
from msgspec.structs import replace

from adsum.kernel.cell import Cell
from adsum.kernel.errors import Refuse, SpawnError
from adsum.kernel.image import likeness_of
from adsum.kernel.journal import Tables
from adsum.kernel.network import ONWARD, unknown_node
from adsum.transport import departure
from adsum.transport.star import bound_for
from adsum.transport.vocabulary import Fits

if TYPE_CHECKING:
    from adsum.transport.cluster.cluster import Cluster

_ARRIVAL = 10.0


class Moves:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.node = cluster.node
        self.holdings = cluster.holdings
        self.membership = cluster.membership
        self._held = cluster.membership.names.records
        self._arrivals: dict[str, asyncio.Event] = {}

    def member_for(self, target: str, kind: str) -> str:
        """The other member that is the target or its hub, if both can take the class."""
        hub = self.cluster.hub_of(target)
        nodes = {node.name: node for node in self.cluster.others()}
        if hub is None:
            raise unknown_node(target)
        for node in (nodes[target], nodes[hub]):
            if not node.online:
                raise Refuse(f"node {node.name!r} is offline", code="node-offline")
            if kind not in node.classes:
                text = f"the class {kind!r} is not installed on node {node.name!r}"
                raise Refuse(text, code="unknown-class")
        return hub

    async def _check_fits(self, name: str, likeness: Tables, target: str) -> str:
        member = self.member_for(target, likeness["agent"]["kind"])
        fits = Fits(name=name, image_data=msgpack.encode({"agent": likeness["agent"]}))
        await self.cluster.ask_node(member, fits, self.cluster.carrier.link_to(member))
        return member

    async def check_move(self, cell: Cell, node: str) -> None:
        departure.check_movable(cell)
        self.member_for(node, cell.kind)

    async def move(self, cell: Cell, node: str) -> None:
        departure.check_movable(cell)
        member = await self._check_fits(cell.name, likeness_of(cell, store=False), node)
        await departure.as_move(cell, self._hand_over(cell, node, member))
        await self._arrival(cell.name)

    async def _hand_over(self, cell: Cell, target: str, member: str) -> None:
        """An agent moves by its log changing hands. A stateless one is given a log for the way."""
        image = await departure.depart(cell, self.cluster.courier)
        with self.holdings.busy(cell.name):
            if cell.keeper is None:
                self._write(cell.name, bound_for(image, target, member))
            else:
                cell.note(ONWARD, target if target != member else None)
                cell.keeper.close("hand-over")
            await self._give(cell.name, cell.kind, member)
            self.node.supervisor.remove(cell, "move")
        self.cluster.courier.moved(cell.name)

    async def clone(self, name: str, likeness: Tables, node: str) -> None:
        member = await self._check_fits(name, likeness, node)
        try:
            await self.node.reserve(name)
        except SpawnError as error:
            raise Refuse(str(error), code="name-taken") from None
        with self.holdings.busy(name):
            self._write(name, bound_for(likeness, node, member))
            await self._give(name, likeness["agent"]["kind"], member)
            self.holdings.claimed.discard(name)
        await self._arrival(name)

    def _write(self, name: str, image: Tables) -> None:
        assert self.node.journal is not None
        self.node.journal.reset(name).tables.update(image)

    async def _give(self, name: str, kind: str, member: str) -> None:
        await self.node.stored()
        self.membership.storage.let_go(name)
        while self.holdings.mine(held := self._held.get(name)) and held is not None:
            boot = self.membership.members.records[member].boot
            given = replace(held, node=member, boot=boot, kind=kind, durable=True, arriving=True)
            await self.holdings.put(name, given)

    async def _arrival(self, name: str) -> None:
        if name in self._held and self._held[name].arriving:
            arrived = self._arrivals.setdefault(name, asyncio.Event())
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(arrived.wait(), _ARRIVAL)
            self._arrivals.pop(name, None)

    def arrived(self, name: str) -> None:
        if name in self._arrivals:
            self._arrivals[name].set()

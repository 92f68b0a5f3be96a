"""What a hub and its leaves share: moves, which the hub decides.

While an agent moves, the old node and the new one each hold a copy that does not run. Each
stores that it does, and then asks the hub to replace the agent's epoch with one of its own. The
hub grants that once. The winner starts its copy and the loser deletes its own, whoever crashes
in between.
"""

import asyncio
import secrets
from typing import Any

from msgspec import msgpack

from adsum.kernel.cell import Cell
from adsum.kernel.errors import AskError, Refuse
from adsum.kernel.image import check_fits
from adsum.kernel.journal import Tables
from adsum.kernel.lifecycle import Life
from adsum.kernel.network import ONWARD, Network, steward_of
from adsum.kernel.node import Node
from adsum.services.steward import Steward
from adsum.transport import departure
from adsum.transport.courier import Courier
from adsum.transport.frames import Parcel
from adsum.transport.vocabulary import Grant, Permit, Settle, Transfer
from adsum_ontologies import Action
from adsum_ontologies.common import Reason

IN_TRANSIT = "in transit"
"""The note on an agent's copy: its epoch, and the one that would make this copy the agent."""


def bound_for(image: Tables, target: str, via: str) -> Tables:
    if via != target:
        image.setdefault("notes", {})[ONWARD] = target
    return image


class Star(Network):
    """A subclass says where names are, and how the hub's decisions are had."""

    def __init__(self, node: Node, logs: dict[str, Tables], steward: type[Steward]) -> None:
        self.node = node
        self.courier = Courier(node, self, logs)
        self.steward = node.add_service(steward, steward_of(node.name), {"network": self}).agent
        node.network = self

    def locate(self, name: str) -> str | None:
        raise NotImplementedError

    def reaches(self, node: str) -> str:
        raise NotImplementedError

    def not_here(self, name: str, parcel: Parcel) -> Reason | bool:
        raise NotImplementedError

    async def decide(self, action: Action[Any]) -> Any:
        """The hub's answer to this node. Raises `Refuse`; a `Settle` waits until there is one."""
        raise NotImplementedError

    def resume(self) -> None:
        """Take up the mail and the moves that an earlier run left unfinished."""
        unsettled = [cell for cell in self.node.cells.values() if in_transit(cell)]
        for cell in unsettled:
            del self.node.router.routes[cell.name]
            self.settle_soon(cell)
        self.courier.resume()

    def settle_soon(self, cell: Cell, decided: asyncio.Future[bool] | None = None) -> None:
        cell.life, cell.failed = Life.TRANSIT, ""
        self.node.supervisor.tend(cell, self._settle(cell, decided))

    def store(self) -> None:
        self.courier.store()

    async def ask_node(self, node: str, action: Action[Any], link: asyncio.Task[Any]) -> Any:
        """Ask a node's steward, for as long as the link to it lasts. Raises `Refuse`."""
        asking = asyncio.ensure_future(self.steward.ask(steward_of(node), action, timeout=120))
        try:
            await asyncio.wait([asking, link], return_when=asyncio.FIRST_COMPLETED)
            if not asking.done():
                raise Refuse(f"the link to node {node!r} has ended", code="node-offline")
            return asking.result()
        except AskError as error:
            raise Refuse(str(error.reason), code=error.reason.code) from None
        finally:
            asking.cancel()

    async def check_move(self, cell: Cell, node: str) -> None:
        await self._permit(cell, node)

    async def _permit(self, cell: Cell, node: str) -> Grant:
        departure.check_movable(cell)
        grant: Grant = await self.decide(Permit(name=cell.name, kind=cell.kind, node=node))
        return grant

    async def move(self, cell: Cell, node: str) -> None:
        grant = await self._permit(cell, node)
        await departure.as_move(cell, self._move(cell, node, grant))

    async def _move(self, cell: Cell, target: str, grant: Grant) -> None:
        node, epoch = grant.via, grant.epoch
        data = msgpack.encode(bound_for(await departure.depart(cell, self.courier), target, node))
        cell.note(IN_TRANSIT, [epoch, secrets.randbits(62)])
        try:
            await self.node.stored()
            await self.decide(Transfer(name=cell.name, node=node, image_data=data, epoch=epoch))
        except Refuse:
            if await self._settle(cell):
                raise
        else:
            self._let_go(cell)

    async def clone(self, name: str, likeness: Tables, node: str) -> None:
        permit = Permit(name=name, kind=likeness["agent"]["kind"], node=node, clone=True)
        via = (await self.decide(permit)).via
        data = msgpack.encode(bound_for(likeness, node, via))
        await self.decide(Transfer(name=name, node=via, image_data=data))

    async def receive(self, transfer: Transfer) -> None:
        """Take in an agent that comes to this node."""
        node, name = self.node, transfer.name
        image: Tables = msgpack.decode(transfer.image_data)
        if transfer.epoch is None:
            await node.arrive(name, image)
            return
        check_fits(node, name, image)
        while (old := node.cells.get(name)) and (leaving := node.supervisor.tending.get(old)):
            if not in_transit(old):
                break
            await asyncio.wait([leaving])  # it has come back before its going was over
        if node.has(name):
            raise Refuse(f"the name {name!r} is taken on node {node.name!r}", code="name-taken")
        image.setdefault("notes", {})[IN_TRANSIT] = [transfer.epoch, secrets.randbits(62)]
        cell = node.restore(name, image, stored=False, routed=False)
        decided: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self.settle_soon(cell, decided)
        if not await decided:
            raise Refuse(f"the move of {name} was called off", code="called-off")

    async def _settle(self, cell: Cell, decided: asyncio.Future[bool] | None = None) -> bool:
        """Find out whether this copy is the agent, and start it or delete it."""
        assert cell.notes is not None
        epoch, mine = cell.notes[IN_TRANSIT]
        await self.node.stored()
        won: bool = await self.decide(Settle(name=cell.name, epoch=epoch, new_epoch=mine))
        if won:
            cell.note(IN_TRANSIT, None)
            await self.node.stored()
        if decided is not None and not decided.done():
            decided.set_result(won)
        if won:
            self.node.resend()
            await departure.stay(cell)
        else:
            self._let_go(cell)
        return won

    def _let_go(self, cell: Cell) -> None:
        self.node.supervisor.remove(cell, "move")
        self.courier.moved(cell.name)


def in_transit(cell: Cell) -> bool:
    return cell.notes is not None and IN_TRANSIT in cell.notes

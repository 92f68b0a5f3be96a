"""A node of a cluster. It can be the hub of leaves as well."""

import asyncio
import contextlib
import itertools
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any
from urllib.parse import unquote

import nats
from msgspec import msgpack
from msgspec.structs import replace
from nats.aio.msg import Msg

from adsum.kernel.agent import BaseAgent
from adsum.kernel.blueprint import blueprint_of
from adsum.kernel.cell import Cell
from adsum.kernel.errors import Refuse, SpawnError
from adsum.kernel.image import check_fits, likeness_of
from adsum.kernel.journal import Tables
from adsum.kernel.marks import on
from adsum.kernel.network import ONWARD, unknown_node
from adsum.kernel.node import Node
from adsum.services.directory import Directory, Entry
from adsum.services.sniffer import Sniffable
from adsum.storage.jet import token
from adsum.transport import departure
from adsum.transport.cluster.holdings import Holdings
from adsum.transport.cluster.membership import Holding, Member, Membership
from adsum.transport.courier import node_in
from adsum.transport.frames import Parcel
from adsum.transport.hub import Hub, HubSteward
from adsum.transport.star import bound_for
from adsum.transport.vocabulary import Fits, Permit, Settle, Transfer
from adsum_ontologies import Action
from adsum_ontologies.common import Reason
from adsum_ontologies.control import AgentInfo, NodeInfo

log = logging.getLogger("adsum")

_ARRIVAL = 10.0
_PACE = 500_000


class ClusterSteward(HubSteward, Sniffable):
    @on.request
    async def fits(self, action: Fits) -> None:
        self._allow()
        check_fits(self._port.node, action.name, msgpack.decode(action.image_data))


class Cluster(Hub):
    """Mail goes over plain NATS subjects, one for each pair of nodes."""

    role = "cluster"
    steward_class = ClusterSteward

    def __init__(
        self,
        node: Node,
        directory: Directory,
        logs: dict[str, Tables],
        reserved: Callable[[str], bool],
        membership: Membership,
    ) -> None:
        super().__init__(node, directory, logs, reserved)
        self.membership = membership
        self.directory = directory
        self.holdings = holdings = Holdings(self)
        self._members = membership.members.records
        self._held = membership.names.records
        self._pumps: dict[str, tuple[int, asyncio.Task[None]]] = {}
        self._arrivals: dict[str, asyncio.Event] = {}
        assert node.journal is not None
        node.journal.on_fenced = holdings.fence
        node.router.far_names = self._held.keys
        membership.storage.may_begin = holdings.may_begin
        membership.on_change, membership.on_revival = self._member_changed, holdings.mark_all
        membership.names.on_change = self._holding_changed
        self.roster.on_change = holdings.mark
        directory.watchers.append(self._listing_changed)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        own = f"{self.membership.subjects}mail.{token(self.node.name)}.*"
        await self.membership.client.subscribe(own, cb=self._receive, pending_bytes_limit=2 << 30)
        for node in self._members:
            self._member_changed(node)
        self.resume()
        await self.membership.tell_all()
        try:
            yield
        finally:
            self.holdings.stopped = True
            self.courier.close()

    def stopping(self) -> None:
        self.holdings.stopped = True

    # Where names are

    def _hub_of(self, node: str) -> str | None:
        """The member that is this node, or has it as a leaf."""
        if node in self._members:
            return node
        hubs = [
            (one.leaves[node][0] and one.alive, name)
            for name, one in self._members.items()
            if node in one.leaves
        ]
        return max(hubs)[1] if hubs else None

    def home_of(self, agent: str) -> str | None:
        held = self._held.get(agent)
        if held is None or self.holdings.mine(held) or self._lapsed(held):
            return self.leaf_of(agent)
        return held.leaf or held.node

    def _lapsed(self, held: Holding) -> bool:
        return self.holdings.orphaned(held) and not held.durable and held.leaf is None

    @property
    def _has_gateway(self) -> bool:
        return any(finder != self.courier.find for finder in self.node.router.finders)

    def locate(self, name: str) -> str | None:
        if "@" in name:
            doors = (node for node, one in self._members.items() if one.gateway and one.alive)
            others = (node for node in doors if node != self.node.name)
            return None if self._has_gateway else min(others, default=None)
        if node := node_in(name):
            own = node in self.roster.leaves
            return node if own or (node != self.node.name and self._hub_of(node)) else None
        held = self._held.get(name)
        return self.leaf_of(name) or (held and held.node) or super().locate(name)

    def reaches(self, node: str) -> str:
        return node if node in self._links else self._hub_of(node) or node

    def _reaches_leaf(self, node: str) -> bool:
        return node in self.roster.leaves and self._hub_of(node) in (None, self.node.name)

    def keeps(self, name: str) -> bool:
        return name in self._held and self._held[name].node == self.node.name

    def not_here(self, name: str, parcel: Parcel) -> Reason | bool:
        node = self.locate(name)
        if node in self.roster.leaves:
            return super().not_here(name, parcel)
        from_leaf = parcel.origin in self._links
        if node is None and (from_leaf or "@" in name or node_in(name) == self.node.name):
            return self.node.router.unknown(name)
        if not from_leaf or node is None or not (peer := self.courier.peer(node)).online:
            return False
        peer.relay(parcel)
        return True

    def _may_use(self, leaf: str, name: str) -> bool:
        held = self._held.get(name)
        return (held is not None and held.leaf == leaf) or super()._may_use(leaf, name)

    def others(self) -> list[NodeInfo]:
        held = self._held.values()
        agents = Counter(one.leaf or one.node for one in held if one.kind != "client")
        nodes = {leaf.name: leaf for leaf in super().others()}
        for name, member in self._members.items():
            if name == self.node.name:
                continue
            found = [(name, "cluster", True, member.classes)]
            found += [(leaf, "leaf", *facts) for leaf, facts in member.leaves.items()]
            for node, role, online, classes in found:
                if node not in nodes or not nodes[node].online:
                    online = online and member.alive
                    nodes[node] = NodeInfo(
                        name=node, role=role, online=online, agents=agents[node], classes=classes
                    )
        return list(nodes.values())

    def absent(self) -> Iterable[AgentInfo]:
        online = {node.name for node in self.others() if node.online}
        far = (
            AgentInfo(
                name=name,
                kind=held.kind,
                node=held.leaf or held.node,
                state="away" if held.leaf else "dormant",
                durable=held.durable,
            )
            for name, held in self._held.items()
            if not self.holdings.mine(held)
            and (
                held.leaf not in online
                if held.leaf
                else held.durable and self.holdings.orphaned(held)
            )
        )
        return itertools.chain(super().absent(), far)

    def forget(self, agent: str) -> bool:
        held = self._held.get(agent)
        if held is None or not self.holdings.orphaned(held):
            return super().forget(agent)
        self.holdings.ended.add(agent)
        self.holdings.mark(agent)
        return True

    # News from the cluster

    def member(self) -> Member:
        leaves = {
            name: (name in self._links, leaf.classes) for name, leaf in self.roster.leaves.items()
        }
        classes, gateway = tuple(sorted(self.node.classes)), self._has_gateway
        return replace(self.membership.own, classes=classes, leaves=leaves, gateway=gateway)

    def _member_changed(self, node: str) -> None:
        member, pump = self._members.get(node), self._pumps.get(node)
        boot = member.boot if member and member.alive else None
        if node != self.node.name and (pump and pump[0]) != boot:
            if pump is not None:
                del self._pumps[node]
                pump[1].cancel()
            if boot is not None:
                pumping = self._pump(node, pump and pump[1])
                self._pumps[node] = (boot, self.node.start_task(pumping, f"link to {node}"))
        if self.membership.replaced:
            log.error("another node has taken the name %r; this one has stopped its agents", node)
        self.holdings.mark_all()

    async def _pump(self, node: str, earlier: asyncio.Task[None] | None) -> None:
        client = self.membership.client
        subject = f"{self.membership.subjects}mail.{token(node)}.{token(self.node.name)}"

        async def send(chunk: bytes) -> None:
            try:
                if client.is_connected:
                    await client.publish(subject, chunk)
                    if len(chunk) > _PACE:
                        await client.flush()
            except (nats.errors.Error, TimeoutError):
                pass  # the channel sends it again

        if earlier is not None:
            await asyncio.wait([earlier])
        await self.courier.peer(node).pump(send)

    async def _receive(self, message: Msg) -> None:
        if not self.membership.replaced:
            sender = unquote(message.subject.rpartition(".")[2])
            self.courier.receive(self.courier.peer(sender), message.data)

    def _holding_changed(self, name: str, old: Holding | None) -> None:
        held = self._held.get(name)
        if not held or not old or (held.node, held.boot) != (old.node, old.boot):
            self.courier.moved(name)
        if name in self._arrivals and not (held and held.arriving):
            self._arrivals[name].set()
        if held is None and old is not None and self.holdings.wanted(name) is None:
            self._list(name, None)
        if not self.holdings.mine(held):
            self.holdings.foreign.discard(name)
        self.show(name)
        self.holdings.mark(name)

    def show(self, name: str) -> None:
        """List in this node's DF what another node has listed, while that node lives."""
        held = self._held.get(name)
        if held and not self.holdings.mine(held) and self.holdings.wanted(name) is None:
            self._list(name, None if self.holdings.orphaned(held) else held.entry)

    # News from this node

    def _listing_changed(self, name: str, old: Entry | None, new: Entry | None) -> None:
        if "@" in name and not self._own_change:
            self.holdings.foreign.add(name)
        self.holdings.mark(str(name))

    def classes_changed(self) -> None:
        self.holdings.mark_all()

    def links_changed(self) -> None:
        self.holdings.mark(":")

    def stand_by(self, agent: str, kind: type[BaseAgent[Any]]) -> bool:
        blueprint = blueprint_of(kind)
        if not (blueprint.state or blueprint.steps):
            self.holdings.standby[agent] = kind
        return True

    async def claim(self, agent: str) -> None:
        await self.holdings.claim(agent)

    def release(self, agent: str) -> None:
        self.holdings.claimed.discard(agent)
        self.holdings.mark(agent)

    def attached(self, client: str) -> None:
        self.release(client)

    async def take_stock(self) -> None:
        await self.holdings.settled()

    async def caught_up(self) -> None:
        await self.holdings.settled()

    def created(self, cell: Cell) -> None:
        self.release(cell.name)

    def ended(self, cell: Cell, reason: str) -> None:
        super().ended(cell, reason)
        if reason in ("quit", "destroy"):
            self.holdings.ended.add(cell.name)
        elif reason != "shutdown" and super().locate(cell.name) == self.node.name:
            self.roster.put_home(cell.name, None)
        self.holdings.mark(cell.name)

    # Moves

    async def decide(self, action: Action[Any], asker: str | None = None) -> Any:
        if isinstance(action, Transfer | Settle):
            self.holdings.mark(action.name)
            await self.holdings.settled()
        result = await super().decide(action, asker)
        await self.holdings.settled()
        return result

    def next_hop(self, permit: Permit) -> str:
        """From one of this node's leaves, the way to anywhere further leads through this node."""
        if permit.node == self.node.name or self._reaches_leaf(permit.node):
            return permit.node
        self._member_for(permit.node, permit.kind)
        return self.node.name

    def _member_for(self, target: str, kind: str) -> str:
        """The other member that is the target or its hub, if both can take the class."""
        hub, nodes = self._hub_of(target), {node.name: node for node in self.others()}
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
        member = self._member_for(target, likeness["agent"]["kind"])
        fits = Fits(name=name, image_data=msgpack.encode({"agent": likeness["agent"]}))
        await self.ask_node(member, fits, self._pumps[member][1])
        return member

    async def check_move(self, cell: Cell, node: str) -> None:
        if self._reaches_leaf(node):
            await super().check_move(cell, node)
        else:
            departure.check_movable(cell)
            self._member_for(node, cell.kind)

    async def move(self, cell: Cell, node: str) -> None:
        if self._reaches_leaf(node):
            await super().move(cell, node)
            return
        departure.check_movable(cell)
        member = await self._check_fits(cell.name, likeness_of(cell, store=False), node)
        await departure.as_move(cell, self._hand_over(cell, node, member))
        await self._arrival(cell.name)

    async def _hand_over(self, cell: Cell, target: str, member: str) -> None:
        """An agent moves by its log changing hands. A stateless one is given a log for the way."""
        image = await departure.depart(cell, self.courier)
        with self.holdings.busy(cell.name):
            if cell.keeper is None:
                self._write(cell.name, bound_for(image, target, member))
            else:
                cell.note(ONWARD, target if target != member else None)
                cell.keeper.close("hand-over")
            await self._give(cell.name, cell.kind, member)
            self.node.supervisor.remove(cell, "move")
        self.courier.moved(cell.name)

    async def clone(self, name: str, likeness: Tables, node: str) -> None:
        if self._reaches_leaf(node):
            await super().clone(name, likeness, node)
            return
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
            boot = self._members[member].boot
            given = replace(held, node=member, boot=boot, kind=kind, durable=True, arriving=True)
            await self.holdings.put(name, given)

    async def _arrival(self, name: str) -> None:
        if name in self._held and self._held[name].arriving:
            arrived = self._arrivals.setdefault(name, asyncio.Event())
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(arrived.wait(), _ARRIVAL)
            self._arrivals.pop(name, None)

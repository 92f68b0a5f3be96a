"""A node of a cluster. It can be the hub of leaves as well."""

import contextlib
import itertools
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any

from msgspec import msgpack
from msgspec.structs import replace

from adsum.kernel.agent import BaseAgent
from adsum.kernel.blueprint import blueprint_of
from adsum.kernel.cell import Cell
from adsum.kernel.image import check_fits
from adsum.kernel.journal import Tables
from adsum.kernel.marks import on
from adsum.kernel.node import Node
from adsum.services.directory import Directory, Entry
from adsum.services.sniffer import Sniffable
from adsum.storage.jet import fits_subject
from adsum.transport.cluster.carrier import Carrier
from adsum.transport.cluster.holdings import Holdings
from adsum.transport.cluster.membership import Holding, Member, Membership
from adsum.transport.cluster.moves import Moves
from adsum.transport.courier import node_in
from adsum.transport.frames import Parcel
from adsum.transport.hub import Hub, HubSteward, owner_of
from adsum.transport.vocabulary import Fits, Permit, Settle, Transfer
from adsum_ontologies import Action
from adsum_ontologies.common import Reason
from adsum_ontologies.control import AgentInfo, NodeInfo

log = logging.getLogger("adsum")


class ClusterSteward(HubSteward, Sniffable):
    @on.request
    async def fits(self, action: Fits) -> None:
        self._allow()
        check_fits(self._port.node, action.name, msgpack.decode(action.image_data))


def _counted_on(held: Holding | None) -> str | None:
    return held.leaf or held.node if held and held.kind != "client" else None


class Cluster(Hub):
    """Knows where the cluster's names are, and keeps that in step with this node."""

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
        self._agents = Counter(map(_counted_on, self._held.values()))
        self.carrier = Carrier(self.courier, membership)
        self._moves = Moves(self)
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
        await self.carrier.listen()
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

    def hub_of(self, node: str) -> str | None:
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
            if self._has_gateway or not fits_subject(name):
                return None
            doors = (node for node, one in self._members.items() if one.gateway and one.alive)
            return min((node for node in doors if node != self.node.name), default=None)
        if node := node_in(name):
            own = node in self.roster.leaves
            return node if own or (node != self.node.name and self.hub_of(node)) else None
        held = self._held.get(name)
        return self.leaf_of(name) or (held and held.node) or super().locate(name)

    def reaches(self, node: str) -> str:
        return node if node in self._links else self.hub_of(node) or node

    def _reaches_leaf(self, node: str) -> bool:
        return node in self.roster.leaves and self.hub_of(node) in (None, self.node.name)

    def keeps(self, name: str) -> bool:
        return name in self._held and self._held[name].node == self.node.name

    def not_here(self, name: str, parcel: Parcel) -> Reason | bool:
        node = self.locate(name)
        if node in self.roster.leaves:
            return super().not_here(name, parcel)
        from_leaf = parcel.origin in self._links
        if node is None and (from_leaf or "@" in name or node_in(name) == self.node.name):
            return self.node.router.unknown(name, guest=parcel.guest)
        if not from_leaf or node is None or not (peer := self.courier.peer(node)).online:
            return False
        peer.relay(parcel)
        return True

    def may_use(self, leaf: str, name: str) -> bool:
        held = self._held.get(name)
        return (held is not None and held.leaf == leaf) or super().may_use(leaf, name)

    def others(self) -> list[NodeInfo]:
        nodes, agents = {leaf.name: leaf for leaf in super().others()}, self._agents
        for name, member in self._members.items():
            if name == self.node.name:
                continue
            found = [(name, "cluster", True, member.classes)]
            found += [(leaf, "leaf", *facts) for leaf, facts in member.leaves.items()]
            for node, role, online, classes in found:
                if node not in nodes or not nodes[node].online:
                    online = online and member.alive
                    nodes[node] = NodeInfo(
                        name=node,
                        role=role,
                        online=online,
                        agents=agents[node],
                        classes=classes,
                        owner=owner_of(node in member.trusted) if role == "leaf" else None,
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
        trusted = tuple(name for name, leaf in self.roster.leaves.items() if leaf.operator)
        own = self.membership.own
        return replace(own, classes=classes, leaves=leaves, trusted=trusted, gateway=gateway)

    def _member_changed(self, node: str) -> None:
        if node != self.node.name:
            self.carrier.follow(node)
        if self.membership.replaced:
            log.error("another node has taken the name %r; this one has stopped its agents", node)
        self.holdings.mark_all()

    def _holding_changed(self, name: str, old: Holding | None) -> None:
        held = self._held.get(name)
        self._agents[_counted_on(old)] -= 1
        self._agents[_counted_on(held)] += 1
        if not held or not old or (held.node, held.boot) != (old.node, old.boot):
            self.courier.moved(name)
        if not (held and held.arriving):
            self._moves.arrived(name)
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
        self._moves.member_for(permit.node, permit.kind)
        return self.node.name

    async def check_move(self, cell: Cell, node: str) -> None:
        check_move = super().check_move if self._reaches_leaf(node) else self._moves.check_move
        await check_move(cell, node)

    async def move(self, cell: Cell, node: str) -> None:
        move = super().move if self._reaches_leaf(node) else self._moves.move
        await move(cell, node)

    async def clone(self, name: str, likeness: Tables, node: str) -> None:
        clone = super().clone if self._reaches_leaf(node) else self._moves.clone
        await clone(name, likeness, node)

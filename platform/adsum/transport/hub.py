"""The node that leaves attach to: it routes for them, keeps their mail and decides moves."""

import asyncio
import secrets
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from adsum.acl.content import from_json, to_json
from adsum.kernel.cell import Cell
from adsum.kernel.errors import Refuse, SpawnError
from adsum.kernel.journal import Tables
from adsum.kernel.marks import on
from adsum.kernel.network import steward_of
from adsum.kernel.node import Node, check_name
from adsum.services.directory import Directory, Entry
from adsum.services.steward import Steward
from adsum.transport import websocket
from adsum.transport.arbiter import Arbiter
from adsum.transport.courier import node_in
from adsum.transport.customs import Customs
from adsum.transport.depot import Depot
from adsum.transport.frames import VERSION, Parcel
from adsum.transport.roster import Home, Leaf, Roster
from adsum.transport.star import Star
from adsum.transport.vocabulary import (
    Card,
    Conflicts,
    Grant,
    Hello,
    Permit,
    Report,
    Settle,
    Transfer,
    Welcome,
)
from adsum_ontologies import Action
from adsum_ontologies.common import Reason
from adsum_ontologies.control import AgentInfo, Clone, Move, NodeInfo

if TYPE_CHECKING:
    from aiohttp.web import WebSocketResponse

LEASE = 10.0
"""Seconds after a leaf's link has ended at which its agents leave the DF."""

MAX_NAMES = 1000
"""Names on the leaf of one participant."""


_LONGEST = 128


def owner_of(operator: bool) -> str:
    return "operator" if operator else "participant"


class HubSteward(Steward):
    def __init__(self, network: Hub) -> None:
        self.hub = network

    @on.request(concurrent=1024)
    async def decide(self, action: Report | Permit | Transfer | Settle) -> Any:
        leaf = self._asker.removeprefix(steward_of(""))
        if leaf == self._asker:
            raise Refuse("only a node may ask this", code="unauthorised")
        return await self.hub.decide(action, leaf)


class Hub(Star):
    steward_class: type[Steward] = HubSteward

    def __init__(
        self,
        node: Node,
        directory: Directory,
        logs: dict[str, Tables],
        reserved: Callable[[str], bool],
    ) -> None:
        self.roster = Roster(node.journal, logs)
        self.reserved = reserved
        self._directory = directory
        self._links: dict[str, asyncio.Task[Any]] = {}
        self._customs: dict[str, Customs] = {}
        self._visits = Counter[str]()
        self._unreported: dict[str, set[str]] = {}
        self._arbiter = Arbiter(node, self.roster, self._links)
        self._depot = Depot()
        self._own_change = False
        super().__init__(node, logs, self.steward_class)
        node.observers.append(self)
        node.router.far_names = self.roster.homes.keys
        directory.watchers.append(self._entry_changed)

    def resume(self) -> None:
        for name in self.roster.names_on(self.node.name):
            if not self.keeps(name):
                self.roster.put_home(name, None)
        super().resume()

    def keeps(self, name: str) -> bool:
        """Whether an agent is stored here."""
        return name in self.node.cells

    def links_changed(self) -> None:
        """A leaf has come, gone or changed its classes."""

    # Where names are

    def home_of(self, agent: str) -> str | None:
        return self.leaf_of(agent)

    def leaf_of(self, agent: str) -> str | None:
        home = self.roster.homes.get(agent)
        return home.node if home and home.node != self.node.name else None

    def locate(self, name: str) -> str | None:
        if home := self.roster.homes.get(name):
            return home.node
        node = node_in(name)
        return node if node in self.roster.leaves else None

    def reaches(self, node: str) -> str:
        return node

    def not_here(self, name: str, parcel: Parcel) -> Reason | bool:
        node = self.locate(name)
        if node is None:
            return self.node.router.unknown(name, guest=parcel.guest)
        if node == self.node.name:
            return False
        if node in self._links and name not in self._unreported.get(node, ()):
            self.courier.peer(node).relay(parcel)
        else:
            self._depot.keep(name, parcel)
        self.courier.record(parcel)
        return True

    def others(self) -> list[NodeInfo]:
        return [
            NodeInfo(
                name=name,
                role="leaf",
                owner=owner_of(leaf.operator),
                online=name in self._links,
                agents=self.roster.agents[name],
                classes=leaf.classes,
            )
            for name, leaf in self.roster.leaves.items()
        ]

    def absent(self) -> Iterable[AgentInfo]:
        for name, home in self.roster.homes.items():
            if home.node not in self._links and home.node != self.node.name:
                held = self.courier.channels.get(name)
                yield AgentInfo(
                    name=name,
                    kind=home.kind,
                    node=home.node,
                    state="away",
                    durable=home.durable,
                    mailbox=len(held.box) if held else 0,
                )

    def forget(self, agent: str) -> bool:
        if self.leaf_of(agent) in (None, *self._links):
            return False
        leaf = self.roster.homes[agent].node
        self._note_killed(leaf, {*self.roster.leaves[leaf].killed, agent})
        self._release(agent)
        return True

    def _note_killed(self, leaf: str, names: set[str]) -> None:
        self.roster.put_leaf(leaf, replace(self.roster.leaves[leaf], killed=tuple(names)))

    def dismiss(self, leaf: str) -> None:
        """Forget a participant's leaf that has no agents, once its link has ended."""
        if link := self._links.get(leaf):
            link.add_done_callback(lambda _: self.dismiss(leaf))
        elif leaf in self.roster.leaves and not self.roster.leaves[leaf].operator:
            names = self.roster.names_on(leaf)
            if all(self.roster.homes[name].kind == "client" for name in names):
                for name in names:
                    self._release(name)
                self.roster.drop_leaf(leaf)
                for channel in list(self.courier.peer(leaf).channels):
                    channel.reroute()
                del self.courier.peers[leaf]
                self._customs.pop(leaf, None)
                self.links_changed()

    # Links

    async def serve(self, socket: WebSocketResponse, only: str | None = None) -> None:
        """Be the hub of the leaf on this WebSocket. A participant may `only` be that node."""
        try:
            said = await websocket.receive_whole(socket, LEASE, short=only is not None)
            hello = from_json(said, Hello)
            await self._admit(hello, only)
        except (ValueError, SpawnError, TypeError, TimeoutError) as error:
            await socket.send_bytes(to_json(Welcome(refusal=str(error) or "no hello")))
            return
        name, task = hello.node, asyncio.current_task()
        assert task is not None
        known = self.roster.leaves.get(name)
        killed = known.killed if known else ()
        if known and known.identity == hello.identity:
            self._drop_ended(hello)
        undead = tuple(card.name for card in hello.report.cards if card.name in killed)
        self.roster.put_leaf(name, Leaf(hello.identity, operator=only is None, killed=undead))
        self._links[name] = task
        self._visits[name] += 1
        try:
            await websocket.send_whole(socket, to_json(await self._welcome(hello)))
            customs = self._customs.setdefault(name, Customs(self, name))
            await websocket.carry(socket, self.courier, self.courier.peer(name), customs)
        finally:
            del self._links[name]
            self._visits[name] += 1
            self.links_changed()
            self.courier.later(LEASE, self._lapse, name, self._visits[name])

    async def _admit(self, hello: Hello, only: str | None) -> None:
        name = hello.node
        check_name(name)
        if hello.version != VERSION:
            raise SpawnError(f"the hub speaks version {VERSION}, and the leaf {hello.version}")
        if only not in (None, name):
            raise SpawnError(f"this token is for the node {only!r}")
        while link := self._links.get(name):
            if self.roster.leaves[name].identity != hello.identity:
                break
            link.cancel()  # the same leaf, whose old link has not yet timed out
            await asyncio.wait([link])
        if name == self.node.name or any(n.name == name and n.online for n in self.others()):
            raise SpawnError(f"a node named {name!r} is running already; choose another --node")

    async def _welcome(self, hello: Hello) -> Welcome:
        name, roster = hello.node, self.roster
        # A restarted leaf spawns its stateless agents only after it has joined.
        self._unreported[name] = set(roster.names_on(name))
        self.courier.later(LEASE, self._drop_unreported, name, self._visits[name])
        conflicts = self._report(hello.report, name).names
        await self.node.stored()
        return Welcome(
            platform=self.node.router.platform,
            hub=self.node.name,
            conflicts=conflicts,
            killed=roster.leaves[name].killed,
            departed=tuple(n for n, h in roster.homes.items() if h.born == name != h.node),
            operator=roster.leaves[name].operator,
        )

    def _drop_ended(self, hello: Hello) -> None:
        """A leaf lists every agent that it has stored, so any other durable one has ended."""
        for name in set(self.roster.names_on(hello.node)) - {c.name for c in hello.report.cards}:
            if self.roster.homes[name].durable:
                self._release(name)

    def _drop_unreported(self, leaf: str, visit: int) -> None:
        if self._visits[leaf] == visit:
            for name in self._unreported.pop(leaf, ()):
                if self.leaf_of(name) == leaf:
                    self._release(name)

    def _lapse(self, leaf: str, visit: int) -> None:
        if self._visits[leaf] == visit:
            for name in self.roster.names_on(leaf):
                self._list(name, None)
            known, mail = self.roster.leaves.get(leaf), self.courier.peers.get(leaf)
            held = mail is not None and any(channel.box for channel in mail.channels)
            if known and not (known.killed or held or self.roster.count_on(leaf)):
                self.dismiss(leaf)  # a participant's leaf is named after a person

    def may_use(self, leaf: str, name: str) -> bool:
        if (node := self.locate(name)) is not None:
            return node == leaf
        if "@" in name or ":" in name or self.node.has(name):
            return False
        return self.roster.leaves[leaf].operator or name == leaf or not self.reserved(name)

    # Decisions

    async def decide(self, action: Action[Any], asker: str | None = None) -> Any:
        node = asker or self.node.name
        result: Any = None
        match action:
            case Transfer():
                return await self._transfer(self._arbiter.inspect(action, node))
            case Report():
                result = self._report(action, node)
            case Permit():
                via = self.next_hop(action)
                epoch = self._arbiter.permit(action.model_copy(update={"node": via}), node)
                result = Grant(epoch=epoch, via=via)
            case Settle():
                result = self._settle_for(action, node)
        await self.node.stored()
        return result

    def next_hop(self, permit: Permit) -> str:
        return permit.node

    def ordered(self, command: Action[Any]) -> None:
        if isinstance(command, Move | Clone) and (leaf := self.leaf_of(command.agent)):
            self._arbiter.order(leaf, command.agent if isinstance(command, Move) else None)

    def _report(self, report: Report, leaf: str) -> Conflicts:
        known = self.roster.leaves[leaf]
        if known.classes != report.classes:
            self.roster.put_leaf(leaf, replace(known, classes=report.classes))
        self.links_changed()
        refused = (card.name for card in report.cards if not self._take_card(card, leaf))
        return Conflicts(names=tuple(refused))

    def _take_card(self, card: Card, leaf: str) -> bool:
        name, roster = card.name, self.roster
        if name in roster.leaves[leaf].killed:
            if card.here and not card.claimed:
                return True
            self._note_killed(leaf, set(roster.leaves[leaf].killed) - {name})
        if not card.here and self.leaf_of(name) == leaf:
            self._release(name)
        if not (card.here and card.settled):
            self._unreported.get(leaf, set()).discard(name)
            return True
        home = roster.homes.get(name)
        crowded = not self._arbiter.trusts(leaf) and not home and roster.count_on(leaf) >= MAX_NAMES
        if crowded or len(name) > _LONGEST or ":" in name or not self.may_use(leaf, name):
            return False
        home = home or Home(leaf, leaf, secrets.randbits(62))
        home.kind, home.durable = card.kind, card.durable
        if not home.own_entry and not card.claimed:
            named = card.entry and card.entry.model_copy(update={"name": self._aid(name)})
            home.entry = _as_json(named)
        roster.put_home(name, home)
        self._list(name, home.entry)
        if not card.claimed:
            self._unreported.get(leaf, set()).discard(name)
            for parcel in self._depot.take(name):
                self.courier.peer(leaf).relay(parcel)
        return True

    def _aid(self, name: str) -> str:
        return self.node.router.aid(name)

    def _release(self, name: str) -> None:
        self.roster.put_home(name, None)
        self._depot.take(name)
        self._list(name, None)
        self.courier.moved(name)

    async def _transfer(self, transfer: Transfer) -> None:
        if transfer.node == self.node.name:
            await self.receive(transfer)
        else:
            await self.ask_node(transfer.node, transfer, self._links[transfer.node])

    def _settle_for(self, settle: Settle, node: str) -> bool:
        home = self._arbiter.winner(settle)
        if home is None:
            return False
        if home.node == self.node.name:
            entry = self._directory.entries.get(settle.name)
            home.entry, home.own_entry = _as_json(entry), False
        home.node, home.epoch = node, settle.new_epoch
        self.roster.put_home(settle.name, home)
        self._unreported.get(node, set()).discard(settle.name)
        self.courier.moved(settle.name)
        return True

    # The DF entries of agents on leaves

    def _list(self, name: str, entry: bytes | None) -> None:
        self._own_change = True
        try:
            self._directory.put(name, from_json(entry, Entry) if entry else None)
        finally:
            self._own_change = False

    def _entry_changed(self, name: str, old: Entry | None, new: Entry | None) -> None:
        if not self._own_change and self.leaf_of(name):
            home = self.roster.homes[name]
            home.entry, home.own_entry = _as_json(new), True
            self.roster.put_home(name, home)

    def created(self, cell: Cell) -> None:
        pass

    def changed(self, cell: Cell) -> None:
        pass

    def ended(self, cell: Cell, reason: str) -> None:
        if reason in ("quit", "destroy") and cell.name in self.roster.homes:
            self._release(cell.name)


def _as_json(entry: Entry | None) -> bytes | None:
    return None if entry is None else to_json(entry)

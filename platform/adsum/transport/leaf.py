"""A node that attaches to a running platform over a WebSocket, and opens no port itself."""

import asyncio
import contextlib
import logging
import random
import secrets
import urllib.request
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any

import aiohttp
from yarl import URL

from adsum.acl.content import from_json, to_json
from adsum.kernel.cell import Cell
from adsum.kernel.client import Inbox
from adsum.kernel.errors import NameTaken, Refuse
from adsum.kernel.journal import Tables
from adsum.kernel.marks import on
from adsum.kernel.node import Node
from adsum.kernel.scheduler import stop_task
from adsum.services.directory import Directory
from adsum.services.recent import Recorder
from adsum.services.sniffer import Sniffable
from adsum.services.steward import Steward
from adsum.transport import websocket
from adsum.transport.courier import node_in
from adsum.transport.frames import VERSION, Parcel
from adsum.transport.listening import is_loopback
from adsum.transport.star import Star, in_transit
from adsum.transport.vocabulary import Card, Hello, Report, Settle, Transfer, Welcome
from adsum_ontologies import Action
from adsum_ontologies.common import Reason

log = logging.getLogger("adsum")

_LOG = "!leaf"
_HUB = "the hub"
_REFUSALS = (400, 401, 403, 404, 409)
"""The statuses that are no passing fault of the hub or of a proxy."""

Dial = Callable[[], contextlib.AbstractAsyncContextManager[Any]]
"""Opens a new link to the hub, and gives its WebSocket."""


class JoinError(OSError):
    """The hub has refused this leaf."""


class LeafSteward(Steward, Sniffable):
    def __init__(self, network: Leaf) -> None:
        self.leaf = network

    def belongs_to_operator(self) -> bool:
        return self.leaf.operator

    @on.request(concurrent=1024)
    async def receive(self, action: Transfer) -> None:
        self._allow()
        await self.leaf.receive(action)


class Leaf(Star):
    """Every name that is not here is sent to the hub, which is told of each that is."""

    role = "leaf"
    operator = False
    """Whether the hub has welcomed this leaf under an operator's token."""

    def __init__(self, node: Node, directory: Directory, logs: dict[str, Tables]) -> None:
        known = logs.get(_LOG, {})
        self._hub: str = known.get("hub", {}).get("node", "")
        node.router.platform = known.get("hub", {}).get("platform", node.router.platform)
        self._departed = set(known.get("departed", ()))
        self._directory = directory
        self._identity: int = known.get("hub", {}).get("identity") or secrets.randbits(62)
        self._link: asyncio.Task[str] | None = None
        self._linked = asyncio.Event()
        self._news: dict[str, None] = {}
        self._claimed: set[str] = set()
        self._reporting: asyncio.Task[None] | None = None
        super().__init__(node, logs, LeafSteward)
        node.observers.append(self)
        self.resume()

    # Where names are

    def home_of(self, agent: str) -> str | None:
        return self._hub if agent in self._departed else None

    def locate(self, name: str) -> str | None:
        if node_in(name) == self.node.name:
            return None
        cell = self.node.cells.get(name)
        return self.node.name if cell is not None and not cell.failed else _HUB

    def reaches(self, node: str) -> str:
        return _HUB

    def not_here(self, name: str, parcel: Parcel) -> Reason | bool:
        return node_in(name) == self.node.name and self.node.router.unknown(
            name, guest=parcel.guest
        )

    # The link

    @property
    def linked(self) -> bool:
        return self._link is not None

    @contextlib.asynccontextmanager
    async def joined(self, url: str, token: str) -> AsyncIterator[None]:
        """Stay linked to the hub. Only a leaf that has joined before can start without it."""
        address = URL(url)
        if address.scheme not in ("http", "https", "ws", "wss") or not address.host:
            raise ValueError(f"{url!r} is not a platform's address, such as http://127.0.0.1:8470")
        if address.scheme in ("http", "ws") and not is_loopback(address.host):
            raise ValueError(f"{url} would send the token unencrypted; use https")
        timeout = aiohttp.ClientTimeout(total=10)
        async with aiohttp.ClientSession(timeout=timeout) as session:
            dial = partial(
                session.ws_connect,
                address if address.name == "ws" else address / "ws",
                headers={"Authorization": f"Bearer {token}"},  # a session's would go to a proxy too
                proxy=_proxy_for(address.host),
                protocols=[websocket.SUBPROTOCOL],
                heartbeat=websocket.HEARTBEAT,
                max_msg_size=websocket.MAX_CHUNK,
                timeout=aiohttp.ClientWSTimeout(ws_close=1),
            )
            async with self.joined_by(dial, str(address.origin())):
                yield

    @contextlib.asynccontextmanager
    async def joined_by(self, dial: Dial, hub: str) -> AsyncIterator[None]:
        first: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        linking = self.node.start_task(self._stay_linked(dial, hub, first), "leaf")
        try:
            await first
            with Recorder(self.node.router) if self.operator else contextlib.nullcontext():
                yield
            await self.courier.drain()
        finally:
            await stop_task(linking)
            self.courier.close()

    async def _stay_linked(self, dial: Dial, hub: str, first: asyncio.Future[None]) -> None:
        delay, complaint = 0.05, ""
        while True:
            try:
                if not (fault := await self._connect(dial, first)):
                    delay, fault = 0.05, "the link has ended"
            except (aiohttp.ClientError, OSError, TypeError, ValueError) as error:
                fault = _explain(error)
                refused = isinstance(error, JoinError) or getattr(error, "status", 0) in _REFUSALS
                if not first.done() and (refused or not self._hub):
                    first.set_exception(JoinError(f"cannot join {hub}: {fault}"))
                    return
            if not first.done():
                first.set_result(None)
            if fault != complaint:
                log.warning("no link to the hub, so mail is held: %s", complaint := fault)
            await asyncio.sleep(delay * random.uniform(0.5, 1))
            delay = min(delay * 2, 2.0)

    async def _connect(self, dial: Dial, first: asyncio.Future[None]) -> str:
        async with dial() as socket:
            routes = self.node.router.routes
            clients = (name for name, port in routes.items() if isinstance(port, Inbox))
            self._news |= dict.fromkeys((*self.node.cells, *clients, *self._claimed))
            report = self._report()
            hello = Hello(
                version=VERSION, node=self.node.name, identity=self._identity, report=report
            )
            await websocket.send_whole(socket, to_json(hello))
            self._welcomed(from_json(await websocket.receive_whole(socket, 30), Welcome))
            peer = self.courier.peer(_HUB)
            link = self._link = asyncio.ensure_future(websocket.carry(socket, self.courier, peer))
            self._linked.set()
            self._tell_hub()
            if not first.done():
                first.set_result(None)
            try:
                return await link
            finally:
                self._link = None
                self._linked.clear()

    def _welcomed(self, welcome: Welcome) -> None:
        if welcome.refusal:
            raise JoinError(welcome.refusal)
        self._hub, self.node.router.platform = welcome.hub, welcome.platform
        self._departed, self.operator = set(welcome.departed), welcome.operator
        if (journal := self.node.journal) is not None:
            change = journal.reset(_LOG)
            change.scrub = False
            hub = {"node": self._hub, "platform": welcome.platform, "identity": self._identity}
            change.tables.update(hub=hub, departed=dict.fromkeys(self._departed, True))
        for name in welcome.conflicts:
            self._set_aside(name)
        for name in self.node.cells.keys() & set(welcome.killed):
            self.node.supervisor.end(self.node.cells[name], "destroy")

    def _set_aside(self, name: str) -> None:
        """Stop an agent whose name is another's. What it has stored stays."""
        node, cell = self.node, self.node.cells.get(name)
        if cell is None or not node.router.routes.pop(name, None):
            return

        async def stop() -> None:
            await node.supervisor.halt(cell, "shutdown")
            cell.error = "another agent of the platform has its name"
            log.error("%s is stopped: %s", name, cell.error)
            node.supervisor.fail(cell)

        cell.running, cell.failed = False, "failed"
        node.supervisor.tend(cell, stop())

    async def decide(self, action: Action[Any]) -> Any:
        while isinstance(action, Settle):
            await self._linked.wait()
            with contextlib.suppress(Refuse):
                return await self._ask_hub(action)
            await asyncio.sleep(0.05)
        await self.caught_up()
        return await self._ask_hub(action)

    async def _ask_hub(self, action: Action[Any]) -> Any:
        if self._link is None:
            raise Refuse("this node has no link to the hub", code="node-offline")
        return await self.ask_node(self._hub, action, self._link)

    # Telling the hub of this node's names

    def _card(self, name: str) -> Card:
        cell = self.node.cells.get(name)
        if cell is None:
            client, claimed = self.node.has(name), name in self._claimed
            return Card(name=name, here=client or claimed, claimed=claimed and not client)
        entry = self._directory.entries.get(name)
        settled = not in_transit(cell)
        return Card(name=name, kind=cell.kind, durable=cell.durable, entry=entry, settled=settled)

    def _report(self) -> Report:
        names, self._news = self._news, {}
        cards = tuple(self._card(name) for name in names if ":" not in name)
        return Report(cards=cards, classes=tuple(sorted(self.node.classes)))

    def _tell_hub(self, name: str = ":") -> None:
        self._news[name] = None
        if self._link is not None and (self._reporting is None or self._reporting.done()):
            self._reporting = self.node.start_task(self._send_news(), "report")

    async def _send_news(self) -> None:
        while self._news and self._link is not None:
            report = self._report()
            try:
                conflicts = await self._ask_hub(report)
            except Refuse:
                self._news |= dict.fromkeys(card.name for card in report.cards)
                await asyncio.sleep(0.05)
                continue
            for name in conflicts.names:
                self._claimed.discard(name)
                self._set_aside(name)

    async def caught_up(self) -> None:
        if self._reporting is not None and not self._reporting.done():
            await asyncio.wait([self._reporting])

    async def claim(self, agent: str) -> None:
        if agent in self._claimed:
            raise NameTaken(f"the name {agent!r} is taken")
        self._claimed.add(agent)
        self._tell_hub(agent)
        await self.caught_up()
        if agent not in self._claimed:
            raise NameTaken(f"the name {agent!r} is taken on another node")

    def release(self, agent: str) -> None:
        self._claimed.discard(agent)
        self._tell_hub(agent)

    def attached(self, client: str) -> None:
        self.release(client)

    def classes_changed(self) -> None:
        self._tell_hub()

    def created(self, cell: Cell) -> None:
        self._claimed.discard(cell.name)
        self._departed.discard(cell.name)
        self._tell_hub(cell.name)

    def changed(self, cell: Cell) -> None:
        pass

    def ended(self, cell: Cell, reason: str) -> None:
        if reason == "move":
            self._departed.add(cell.name)
            if self.node.journal is not None:
                self.node.journal.change(_LOG).tables["departed"][cell.name] = True
        elif reason != "shutdown":
            self._tell_hub(cell.name)


def _proxy_for(host: str) -> str | None:
    """aiohttp's `trust_env` would also read .netrc, whose login then clashes with the token."""
    direct = is_loopback(host) or urllib.request.proxy_bypass(host)
    proxy = None if direct else urllib.request.getproxies().get("https")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _explain(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientHttpProxyError):  # its text has the proxy's password
        return f"the proxy answered with HTTP status {error.status}"
    if isinstance(error, aiohttp.WSServerHandshakeError):
        if error.status == 401:
            return "the token is not valid"
        said = error.headers.get("Adsum-Reason") if error.headers else None
        return said or f"HTTP status {error.status}"
    return str(error) or type(error).__name__

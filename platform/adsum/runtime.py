"""A running platform."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from adsum.client import Client, Correspondent
from adsum.kernel import quiet
from adsum.kernel.agent import BaseAgent
from adsum.kernel.cell import Cell
from adsum.kernel.client import Inbox
from adsum.kernel.clock import Clock
from adsum.kernel.dead_letters import DeadLetters
from adsum.kernel.errors import NameTaken
from adsum.kernel.journal import Journal, Storage, Tables
from adsum.kernel.node import GRACE, Node, check_name
from adsum.kernel.recovery import recover
from adsum.kernel.router import AMS, Router
from adsum.services.adverts import Adverts
from adsum.services.ams import AgentManagementSystem
from adsum.services.df import DF, DirectoryFacilitator
from adsum.services.directory import Directory
from adsum.storage.folder import locked
from adsum.storage.sqlite import SQLiteStorage
from adsum_ontologies.management import APService

if TYPE_CHECKING:
    from adsum.transport.hub import Hub


class Platform(Correspondent):
    """An AMS, a DF and the agents that you spawn, for the length of an `async with`.

    By default it is in memory: no socket and no file. With a `data` folder, agents that have
    state are durable. With `join` and `token`, it is a leaf of the platform at that URL,
    and with `nats` a node of the cluster on those servers. To `join` a `Platform` in this
    process makes a participant's leaf that needs no socket, and shares its hub's clock.
    `encode` sends all content through its wire form, as tests should. Leaving the block lets
    agents finish their mail and runs their stop hooks, all within `grace` seconds.
    """

    directory: Directory

    def __init__(
        self,
        name: str = "adsum",
        *,
        node: str = "main",
        data: str | Path | None = None,
        join: str | Platform | None = None,
        token: str = "",
        nats: str | None = None,
        clock: Clock | None = None,
        grace: float = GRACE,
        encode: bool = False,
    ) -> None:
        if not name or "@" in name or any(map(str.isspace, name)):
            raise ValueError(f"{name!r} cannot name a platform: use a word without an @")
        self.transports: list[APService] = []
        """What the AMS lists in the platform's description."""
        self._clock: Clock = clock or (join._clock if isinstance(join, Platform) else Clock())
        self._name, self._node_name, self._grace, self._encode = name, node, grace, encode
        check_name(node)
        if join is not None and node == "main":
            raise ValueError("a leaf needs a name of its own: give it with --node")
        if join is not None and nats is not None:
            raise ValueError("a node is a leaf or a member of a cluster, not both")
        self._join, self._token, self._nats = join, token, nats
        self.reserved: Callable[[str], bool] = lambda name: False
        """Whether a name is bound to a token, so that no other participant's leaf may use it."""
        self.data = None if data is None else Path(data)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in ("node", "_port"):
                raise RuntimeError("the platform is not running; enter it with `async with`")
            raise AttributeError(f"a Platform has no attribute {name!r}")

    async def __aenter__(self) -> Self:
        router = Router(self._name, self._clock, encode=self._encode)
        node = self.node = Node(self._node_name, router, self._grace)
        own_name = "platform" if not (self._join or self._nats) else f"platform:{node.name}"
        self._port = Inbox(router, own_name, listed=False)
        self.directory = Directory(router)
        async with AsyncExitStack() as stack:
            stack.callback(self.directory.close)
            Adverts(node, self.directory)
            storage = await self._open_storage(stack)
            stack.push_async_callback(quiet.cancel_tasks, node)
            if self._join is None:
                node.add_service(AgentManagementSystem, AMS, {"transports": self.transports})
                node.add_service(DirectoryFacilitator, DF, {"directory": self.directory})
            logs = await self._recover(storage, stack)
            await self._link(logs, stack)
            stack.callback(self._port.close)
            self._extensions = await stack.enter_async_context(AsyncExitStack())
            stack.push_async_callback(self._drain)
            stack.push_async_callback(quiet.close, node)
            self._stack = stack.pop_all()
        return self

    async def _open_storage(self, stack: AsyncExitStack) -> Storage | None:
        if self.data is not None:
            own = self._join or self._nats
            holder = f"the node {self._node_name!r}" if own else f"the platform {self._name!r}"
            stack.enter_context(locked(self.data, holder))
        if self._nats is not None:
            from adsum.transport.cluster.membership import Membership

            joining = Membership.join(self._nats, self._name, self._node_name)
            self._membership = await stack.enter_async_context(joining)
            return self._membership.storage
        if self.data is None:
            return None
        return await stack.enter_async_context(SQLiteStorage(self.data))

    async def _recover(self, storage: Storage | None, stack: AsyncExitStack) -> dict[str, Tables]:
        node = self.node
        if storage is not None or self._join is not None:
            node.router.randomise_ids()
        if storage is None:
            return {}
        journal = node.journal = Journal(storage, node.router.scheduler)
        node.start_task(journal.run(), "journal")
        stack.push_async_callback(quiet.store_all, node)
        logs = await storage.load()
        recover(node, journal, logs)
        return logs

    async def _link(self, logs: dict[str, Tables], stack: AsyncExitStack) -> None:
        self._hub: Hub | None = None
        if self._join is not None:
            from adsum.transport import direct
            from adsum.transport.leaf import Leaf

            leaf = Leaf(self.node, self.directory, logs)
            if isinstance(self._join, Platform):
                dial = partial(direct.link_to, self._join.hub, self._node_name)
                await stack.enter_async_context(leaf.joined_by(dial, self._join._name))
            else:
                await stack.enter_async_context(leaf.joined(self._join, self._token))
        elif self._nats is not None:
            from adsum.transport.cluster.cluster import Cluster

            self._hub = Cluster(self.node, self.directory, logs, self._reserved, self._membership)
            await stack.enter_async_context(self._hub.running())
        else:
            stack.callback(lambda: self._hub.courier.close() if self._hub else None)
            if "!roster" in logs:
                self._become_hub(logs)

    def _become_hub(self, logs: dict[str, Tables]) -> Hub:
        from adsum.transport.hub import Hub

        self._hub = Hub(self.node, self.directory, logs, self._reserved)
        self._hub.resume()
        return self._hub

    def _reserved(self, name: str) -> bool:
        return self.reserved(name)

    @property
    def hub(self) -> Hub:
        """Where a server hands the WebSocket of a leaf."""
        if self._join is not None:
            raise ValueError("a leaf cannot have leaves of its own")
        return self._hub or self._become_hub({})

    async def _drain(self) -> None:
        if self._hub is not None:
            await self._hub.courier.drain()

    async def __aexit__(self, *exception: object) -> None:
        await self._stack.aclose()

    async def use[T](self, extension: AbstractAsyncContextManager[T]) -> T:
        """Enter a server or a gateway now, and leave it once the agents have stopped."""
        entered = await self._extensions.enter_async_context(extension)
        self.node.network.classes_changed()  # which also tells a cluster of a gateway
        return entered

    def install(self, *kinds: type[BaseAgent[Any]]) -> None:
        """Make classes available by wire name: to the AMS, and to stored or arriving agents."""
        for kind in kinds:
            self.node.install(kind)
        if dormant := self.node.wake_dormant():
            self.node.start_task(self._start(dormant), "resume")

    async def launch(self, agents: Mapping[str, type[BaseAgent[Any]]]) -> list[str]:
        """Resume or create these agents, resume the other stored ones, and start them together.

        An agent that is on another node stays there; the result names those. One that cannot
        start is shown as failed, and the others go on.
        """
        node = self.node
        for kind in agents.values():
            node.install(kind)
        cells, elsewhere = [], []
        for name, kind in agents.items():
            shared = node.network.stand_by(name, kind)
            try:
                cells.append(await node.create(kind, name, None, {}))
            except NameTaken:
                if not node.has(name):
                    elsewhere.append(name)
                elif not shared:
                    raise
        await self._start([*cells, *node.wake_dormant()])
        return elsewhere

    async def _start(self, cells: list[Cell]) -> None:
        self.node.resend()
        await self.node.start(cells)

    async def spawn[A: BaseAgent[Any]](
        self, kind: type[A], /, name: str | None = None, *, state: Any = None, **settings: Any
    ) -> A:
        """Start an agent, and return it once it is active. `settings` go to its `__init__`.

        If the agent is stored under this name, it is resumed instead, with the state that it had.
        """
        agent = (await self.node.spawn(kind, name, state, settings)).agent
        if self.node.unsent or self.node.resumable:
            await self._start(self.node.wake_dormant())
        return cast("A", agent)

    async def attach(
        self, name: str | None = None, *, operator: bool = True, listed: bool = True
    ) -> Client:
        """A client with this name or a made-up one, and an operator's or a participant's rights.

        A name that ends in `:` and this node's name costs no word with other nodes.
        """
        node = self.node
        own = name or f"client-{node.router.next_id():x}:{node.name}"
        claims = not own.endswith(f":{node.name}") or node.has(own)
        if claims:
            await node.reserve(own)

        def leave() -> None:
            self.directory.put(own, None)
            if claims:
                node.network.release(own)

        inbox = Inbox(node.router, own, guest=not operator, listed=listed)
        if claims:
            node.network.attached(own)
        return Client(node, inbox, leave)

    async def settle(self) -> None:
        """Wait until every active agent on this node has handled its mail.

        Other nodes then also know of the classes that are installed here.
        """
        await self.node.network.caught_up()
        await quiet.settle(self.node)

    @property
    def online(self) -> bool:
        """False for a leaf that has no link to its hub, and so holds its mail for other nodes."""
        return self.node.network.linked

    @property
    def dead_letters(self) -> DeadLetters:
        """This node's messages that were not handled, each with its `message` and `reason`."""
        return self.node.router.dead_letters

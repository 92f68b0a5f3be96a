"""A running platform."""

import itertools
import secrets
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from adsum.client import Client, Correspondent
from adsum.kernel.agent import BaseAgent
from adsum.kernel.cell import Cell
from adsum.kernel.client import Inbox
from adsum.kernel.clock import Clock
from adsum.kernel.dead_letters import DeadLetters
from adsum.kernel.journal import Journal, Storage
from adsum.kernel.node import GRACE, Node
from adsum.kernel.recovery import recover
from adsum.kernel.router import AMS, Router
from adsum.services.adverts import Adverts
from adsum.services.ams import AgentManagementSystem
from adsum.services.df import DF, DirectoryFacilitator
from adsum.services.directory import Directory
from adsum.storage.folder import locked
from adsum.storage.sqlite import SQLiteStorage
from adsum_ontologies.management import APService

A = TypeVar("A", bound=BaseAgent[Any])
T = TypeVar("T")


class Platform(Correspondent):
    """An AMS, a DF and the agents that you spawn, for the length of an `async with`.

    By default it is in memory: no socket and no file. With a `data` folder, agents that have
    state are durable. `encode` sends all content through its
    wire form, as tests should. Leaving the block lets agents finish their mail and runs their
    stop hooks, all within `grace` seconds.
    """

    directory: Directory

    def __init__(
        self,
        name: str = "adsum",
        *,
        node: str = "main",
        data: str | Path | None = None,
        clock: Clock | None = None,
        grace: float = GRACE,
        encode: bool = False,
    ) -> None:
        if not name or "@" in name or any(map(str.isspace, name)):
            raise ValueError(f"{name!r} cannot name a platform: use a word without an @")
        self.transports: list[APService] = []
        """What the AMS lists in the platform's description."""
        self._clock = clock or Clock()
        self._name, self._node_name, self._grace, self._encode = name, node, grace, encode
        self.data = None if data is None else Path(data)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in ("node", "_port"):
                raise RuntimeError("the platform is not running; enter it with `async with`")
            raise AttributeError(f"a Platform has no attribute {name!r}")

    async def __aenter__(self) -> Self:
        router = Router(self._name, self._clock, encode=self._encode)
        node = self.node = Node(self._node_name, router, self._grace)
        self._port = Inbox(router, "platform", listed=False)
        self.directory = Directory(router)
        async with AsyncExitStack() as stack:
            stack.callback(self.directory.close)
            Adverts(node, self.directory)
            await node.spawn(AgentManagementSystem, AMS, None, {"transports": self.transports})
            await node.spawn(DirectoryFacilitator, DF, None, {"directory": self.directory})
            node.classes.clear()
            storage = await self._open_storage(stack)
            stack.push_async_callback(node.cancel_tasks)
            if storage is not None:
                router.next_id = itertools.count(secrets.randbits(61)).__next__
                journal = node.journal = Journal(storage, router.scheduler)
                node.start_task(journal.run(), "journal")
                stack.push_async_callback(node.store_all)
                recover(node, journal, await storage.load())
            stack.callback(self._port.close)
            self._extensions = await stack.enter_async_context(AsyncExitStack())
            stack.push_async_callback(node.close, last=(AMS, DF))
            self._stack = stack.pop_all()
        return self

    async def _open_storage(self, stack: AsyncExitStack) -> Storage | None:
        if self.data is None:
            return None
        stack.enter_context(locked(self.data, f"the platform {self._name!r}"))
        return await stack.enter_async_context(SQLiteStorage(self.data))

    async def __aexit__(self, *exception: object) -> None:
        await self._stack.aclose()

    async def use(self, extension: AbstractAsyncContextManager[T]) -> T:
        """Enter a server or a gateway now, and leave it once the agents have stopped."""
        return await self._extensions.enter_async_context(extension)

    def install(self, *kinds: type[BaseAgent[Any]]) -> None:
        """Make classes available by wire name: to the AMS, and to stored or arriving agents."""
        for kind in kinds:
            self.node.install(kind)
        if dormant := self.node.wake_dormant():
            self.node.start_task(self._start(dormant), "resume")

    async def launch(self, agents: Mapping[str, type[BaseAgent[Any]]]) -> None:
        """Resume or create these agents, resume the other stored ones, and start them together.

        An agent that has moved to another node stays there. One that cannot start is shown as
        failed, and the others go on.
        """
        node = self.node
        for kind in agents.values():
            node.install(kind)
        here = {name: kind for name, kind in agents.items() if not node.network.home_of(name)}
        cells = [await node.create(kind, name, None, {}) for name, kind in here.items()]
        await self._start([*cells, *node.wake_dormant()])

    async def _start(self, cells: list[Cell]) -> None:
        self.node.resend()
        await self.node.start(cells)

    async def spawn(
        self, kind: type[A], /, name: str | None = None, *, state: Any = None, **settings: Any
    ) -> A:
        """Start an agent, and return it once it is active. `settings` go to its `__init__`.

        If the agent is stored under this name, it is resumed instead, with the state that it had.
        """
        agent = (await self.node.spawn(kind, name, state, settings)).agent
        if self.node.unsent or self.node.resumable:
            await self._start(self.node.wake_dormant())
        return cast("A", agent)

    async def attach(self, name: str, *, operator: bool = True, listed: bool = True) -> Client:
        """A client with a name of its own. Without `operator`, it has a participant's rights."""
        node = self.node
        await node.reserve(name)

        def leave() -> None:
            self.directory.put(name, None)
            node.network.release(name)

        return Client(node, Inbox(node.router, name, guest=not operator, listed=listed), leave)

    async def settle(self) -> None:
        """Wait until every active agent on this node has handled its mail."""
        await self.node.settle()

    @property
    def dead_letters(self) -> DeadLetters:
        """This node's messages that were not handled, each with its `message` and `reason`."""
        return self.node.router.dead_letters

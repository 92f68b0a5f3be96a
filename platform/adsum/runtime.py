"""A running platform."""

from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from adsum.client import Client, Correspondent
from adsum.kernel.agent import BaseAgent
from adsum.kernel.client import Inbox
from adsum.kernel.clock import Clock
from adsum.kernel.dead_letters import DeadLetters
from adsum.kernel.node import GRACE, Node
from adsum.kernel.router import AMS, Router
from adsum.services.adverts import Adverts
from adsum.services.ams import AgentManagementSystem
from adsum.services.df import DF, DirectoryFacilitator
from adsum.services.directory import Directory
from adsum_ontologies.management import APService

A = TypeVar("A", bound=BaseAgent[Any])
T = TypeVar("T")


class Platform(Correspondent):
    """An AMS, a DF and the agents that you spawn, for the length of an `async with`.

    By default it is in memory: no socket and no file. `encode` sends all content through its
    wire form, as tests should. Leaving the block lets agents finish their mail and runs their
    stop hooks, all within `grace` seconds.
    """

    node: Node
    """The kernel's own handle, for services and transports."""
    directory: Directory

    def __init__(
        self,
        name: str = "adsum",
        *,
        node: str = "main",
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
        self._extensions = AsyncExitStack()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in ("node", "_port"):
                raise RuntimeError("the platform is not running; enter it with `async with`")
            raise AttributeError(f"a Platform has no attribute {name!r}")

    async def __aenter__(self) -> Self:
        router = Router(self._name, self._clock, encode=self._encode)
        node = self.node = Node(self._node_name, router, self._grace)
        self._port = Inbox(node.router, "platform", listed=False)
        self.directory = Directory(node.router)
        Adverts(node, self.directory)
        await node.spawn(AgentManagementSystem, AMS, None, {"transports": self.transports})
        await node.spawn(DirectoryFacilitator, DF, None, {"directory": self.directory})
        node.classes.clear()
        return self

    async def __aexit__(self, *exception: object) -> None:
        try:
            await self.node.close(last=(AMS, DF))
            await self._extensions.aclose()
        finally:
            self._port.close()
            self.directory.close()
            await self.node.cancel_tasks()

    async def use(self, extension: AbstractAsyncContextManager[T]) -> T:
        """Enter a server or a gateway now, and leave it once the agents have stopped."""
        return await self._extensions.enter_async_context(extension)

    def install(self, *kinds: type[BaseAgent[Any]]) -> None:
        """Make classes available by wire name: to the AMS's `spawn`, and to arriving agents."""
        for kind in kinds:
            self.node.install(kind)

    async def spawn(
        self, kind: type[A], /, name: str | None = None, *, state: Any = None, **settings: Any
    ) -> A:
        """Start an agent, and return it once it is active. `settings` go to its `__init__`."""
        return cast("A", (await self.node.spawn(kind, name, state, settings)).agent)

    async def attach(self, name: str, *, operator: bool = True, listed: bool = True) -> Client:
        """A client with a name of its own. Without `operator`, it has a participant's rights."""
        node = self.node
        await node.reserve(name)

        def leave() -> None:
            self.directory.put(name, None)
            node.network.release(name)

        return Client(Inbox(node.router, name, guest=not operator, listed=listed), leave)

    async def settle(self) -> None:
        """Wait until every active agent on this node has handled its mail."""
        await self.node.settle()

    @property
    def dead_letters(self) -> DeadLetters:
        """This node's messages that were not handled, each with its `message` and `reason`."""
        return self.node.router.dead_letters

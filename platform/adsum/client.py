"""Takes part in a platform from ordinary code."""

from collections.abc import AsyncIterator, Callable
from typing import Any, Self

from adsum.acl import Message
from adsum.initiator import Initiator
from adsum.kernel.asking import TIMEOUT
from adsum.kernel.client import Inbox
from adsum.kernel.node import Node
from adsum.kernel.speaker import Speaker, To


class Correspondent(Initiator):
    """Sends and asks like an agent, and reads its mail instead of having handlers."""

    _port: Inbox
    node: Node
    """The kernel's own handle, for services and transports."""

    async def inform(self, to: To, content: Any, timeout: float = TIMEOUT) -> None:
        """Tell something. For a durable receiver, this returns once the message is stored."""
        await Speaker.inform(self, to, content, timeout=timeout)
        await self.flush()

    async def send(self, message: Message, *, timeout: float = TIMEOUT) -> None:
        """Send raw ACL, and return once it is stored if its receiver is durable."""
        await Speaker.send(self, message, timeout=timeout)
        await self.flush()

    async def flush(self) -> None:
        """Wait until all that this node has accepted or done so far is stored."""
        if self.node.journal is not None:
            self.node.network.store()
            await self.node.journal.flush()

    async def receive(self, timeout: float | None = TIMEOUT) -> Message:
        """The next message that is not the answer to an `ask`. Raises `TimeoutError`."""
        return await self._port.receive(timeout)

    def __aiter__(self) -> AsyncIterator[Message]:
        return self._port.messages()


class Client(Correspondent):
    """A correspondent with a name of its own, until it is closed."""

    def __init__(self, node: Node, inbox: Inbox, on_close: Callable[[], None]) -> None:
        self.node = node
        self._port = inbox
        self._on_close = on_close

    def close(self) -> None:
        if not self._port.closed:
            self._port.close()
            self._on_close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

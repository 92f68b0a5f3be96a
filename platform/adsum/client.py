"""Takes part in a platform from ordinary code."""

from collections.abc import AsyncIterator, Callable
from typing import Self

from adsum.acl import Message
from adsum.kernel.asking import TIMEOUT
from adsum.kernel.client import Inbox
from adsum.protocols import Protocols
from adsum.services.handles import UsesServices


class Correspondent(Protocols, UsesServices):
    """Sends and asks like an agent, and reads its mail instead of having handlers."""

    _port: Inbox

    async def receive(self, timeout: float | None = TIMEOUT) -> Message:
        """The next message that is not the answer to an `ask`. Raises `TimeoutError`."""
        return await self._port.receive(timeout)

    def __aiter__(self) -> AsyncIterator[Message]:
        return self._port.messages()


class Client(Correspondent):
    """A correspondent with a name of its own, until it is closed."""

    def __init__(self, inbox: Inbox, on_close: Callable[[], None]) -> None:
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

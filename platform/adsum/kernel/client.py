"""A name on the platform whose mail is read by a program or a person, not by handlers."""

import asyncio
from collections.abc import AsyncIterator

from adsum.acl import Message
from adsum.kernel.endpoint import Port
from adsum.kernel.mail import Mail
from adsum.kernel.router import Router
from adsum.kernel.scheduler import Waiter
from adsum_ontologies.common import Reason


class Inbox(Port):
    __slots__ = ("_readers", "closed", "listed")

    def __init__(
        self, router: Router, name: str, *, guest: bool = False, listed: bool = True
    ) -> None:
        super().__init__(router, name)
        self.guest = guest
        self.listed = listed
        self.closed = False
        self._readers: list[Waiter] = []
        router.attach(self)

    def push(self, mail: Mail) -> None:
        if len(self.box) >= 10 * self.capacity:  # answers do not wait for room
            self.router.bounce(mail, Reason(code="mailbox-full", text=f"{self.name} reads no mail"))
            return
        self.box.append(mail)
        self._wake_readers()

    def _wake_readers(self) -> None:
        while self._readers:
            self._readers.pop().wake()

    async def take(self) -> Mail | None:
        """The next mail; `None` once closed."""
        while not self.box:
            if self.closed:
                return None
            self._readers = [reader for reader in self._readers if not reader.done]
            self._readers.append(reader := Waiter(self.router.scheduler))
            await reader
        mail: Mail = self.box.popleft()
        self.admit()
        return mail

    async def receive(self, timeout: float | None) -> Message:
        async with asyncio.timeout(timeout):
            mail = await self.take()
        if mail is None:
            raise EOFError(f"{self.name} has left the platform")
        return self.router.message_of(mail)

    async def messages(self) -> AsyncIterator[Message]:
        while (mail := await self.take()) is not None:
            yield self.router.message_of(mail)

    def close(self) -> None:
        """Give up the name, cancel what it has asked, and return what it has not read."""
        if self.closed:
            return
        self.closed = True
        router = self.router
        self.close_exchanges()
        del router.routes[self.name]
        left = Reason(code="agent-ended", text=f"{self.name} left without reading this")
        while self.box:
            router.bounce(self.box.popleft(), left)
        self.release_blocked()
        self._wake_readers()

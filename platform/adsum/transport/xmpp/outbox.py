"""The way to every XMPP agent: one stream, and the mail that the server may not have yet."""

import asyncio
import secrets
from collections import deque
from collections.abc import Callable

from adsum.kernel.endpoint import Endpoint
from adsum.kernel.mail import Mail
from adsum.transport.foreign import Border
from adsum.transport.xmpp.addresses import domain_of
from adsum.transport.xmpp.connection import Connection
from adsum.transport.xmpp.stanzas import quote

_BATCH = 200
_LINGER = 0.05
_QUIET = 20.0
_PATIENCE = 30.0
_SLOWEST = 5000
"""Bytes a second. Prosody's usual configuration reads only 10,000 from an account."""


class Outbox(Endpoint):
    """XMPP has no receipts, but a server works in order: it answers a ping after what came before.

    `box` has the mail that no answered ping has followed yet.
    """

    local = False
    box: deque[Mail]

    def __init__(self, border: Border, own: str, prepare: Callable[[Mail], bytes | None]) -> None:
        super().__init__(border.router, own)
        self._border, self._prepare = border, prepare
        self._loop = border.router.scheduler.loop
        self._connection: Connection | None = None
        self._unwritten: list[bytes] = []
        self._gathering = False
        self._unpinged = 0
        self._in_doubt: dict[int, Mail] = {}
        self._confirmed = 0
        self._waiting: deque[tuple[int, Callable[[], None]]] = deque()
        self._covered: int | None = None
        """How much of `box` the ping that is under way follows."""
        self._timer: asyncio.TimerHandle | None = None
        self.ping_id = secrets.token_hex(8)
        sender = "" if "@" in own else f" from={quote(own)}"  # a component pings itself
        self._ping_stanza = (
            f"<iq type='get' id='{self.ping_id}'{sender} to={quote(domain_of(own))}>"
            "<ping xmlns='urn:xmpp:ping'/></iq>"
        ).encode()

    def connected(self, connection: Connection) -> None:
        self._connection, self._unpinged = connection, 0
        self._after(_QUIET, self._ping)

    def push(self, mail: Mail) -> None:
        if self._connection is None:
            text = f"cannot deliver to {mail.to}: the XMPP server is not connected"
            self._border.undeliverable(mail, text)
        elif (data := self._prepare(mail)) is not None:
            self.box.append(mail)
            self._in_doubt[mail.id] = mail
            self.write(data)
            if len(self.box) >= _BATCH:
                self._ping()
            elif len(self.box) == 1 and self._covered is None:
                self._after(_LINGER, self._ping)

    def write(self, data: bytes) -> None:
        """The first stanza of a pass of the loop leaves at once, and the others together."""
        self._unpinged += len(data)
        if self._gathering:
            self._unwritten.append(data)
        elif self._connection is not None:
            self._connection.write(data)
            self._gathering = True
            self._loop.call_soon(self._flush)

    def _flush(self) -> None:
        self._gathering = False
        if self._unwritten and self._connection is not None:
            self._connection.write(b"".join(self._unwritten))
        self._unwritten.clear()

    def when_taken(self, callback: Callable[[], None]) -> None:
        if self.box:
            self._waiting.append((self._confirmed + len(self.box), callback))
            self._ping()
        else:
            callback()

    async def drain(self) -> None:
        """Wait until the server has worked through all that was written, mail or not."""
        for _ in range(1 if self._covered is None else 2):
            if self._connection is not None:
                answered = asyncio.Event()
                self._waiting.append((0, answered.set))
                self._ping()
                await answered.wait()

    def _after(self, seconds: float, callback: Callable[[], None]) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = self._loop.call_later(seconds, callback)

    def _ping(self) -> None:
        if self._covered is None and (connection := self._connection) is not None:
            self._covered = len(self.box)
            self.write(self._ping_stanza)
            patience, self._unpinged = _PATIENCE + self._unpinged / _SLOWEST, 0
            self._after(patience, lambda: connection.abort(f"no answer in {patience:.0f} s"))

    def ping_answered(self) -> None:
        count, self._covered = self._covered or 0, None
        for _ in range(count):
            self._in_doubt.pop(self.box.popleft().id, None)
        self._confirmed += count
        self._after(_LINGER if self.box else _QUIET, self._ping)
        while self._waiting and self._waiting[0][0] <= self._confirmed:
            self._waiting.popleft()[1]()
        self.admit()
        if self._waiting or len(self.box) >= _BATCH:
            self._ping()

    def sent(self, mail_id: int) -> Mail | None:
        """A mail that is recent, or whose sender is still waiting."""
        pending = self.router.pending.get(mail_id)
        return pending.mail if pending else self._in_doubt.get(mail_id)

    def refused(self, mail: Mail, text: str) -> None:
        self._in_doubt.pop(mail.id, None)
        self._border.undeliverable(mail, text)

    def disconnected(self, cause: str, *, stopping: bool = False) -> None:
        """Give up what is in doubt. On a stop, a durable sender keeps its mail for next time."""
        self._connection = self._covered = None
        if self._timer is not None:
            self._timer.cancel()
        doubtful, self._in_doubt = self._in_doubt, {}
        self.box.clear()
        self._unwritten.clear()
        for mail in doubtful.values():
            if not stopping or mail.stamp is None:
                text = f"{mail.to} may or may not have got this ({cause})"
                self._border.undeliverable(mail, text)
        while self._waiting and not stopping:
            self._waiting.popleft()[1]()
        self.release_blocked()

"""One connection on which another platform posts."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from typing import cast

from adsum.transport.fipa_http.framing import Refusal, RequestHead, Requests, response

log = logging.getLogger("adsum")

CONNECTIONS = 512
IDLE = 120.0
"""Seconds for which a connection may bring no whole request."""

_UNANSWERED = 10_000
_UNANSWERED_BYTES = 64 << 20
_LINGER = 2.0
_GATHERING = 0.01  # Another Adsum does not wait for a response, so several share one write.
_GATHERED = 32
_TAKEN = {True: response(), False: response(keep_alive=False)}


class Receipt:
    """The response to one request, which is due once each receiver has its copy."""

    __slots__ = ("data", "owed", "session", "size")

    def __init__(self, session: Session, data: bytes, size: int) -> None:
        self.session = session
        self.data = data
        self.size = size
        self.owed = 1

    def settle(self) -> None:
        self.owed -= 1
        if not self.owed and not self.session.reading:
            self.session.respond_soon()


Handler = Callable[[RequestHead, bytes, Receipt], None]


class Session(asyncio.Protocol):
    """Responses go in order. Reading goes on while one is held back, so replies get through."""

    _transport: asyncio.Transport

    def __init__(self, handle: Handler, sessions: set[Session]) -> None:
        self.reading = False
        self._handle = handle
        self._sessions = sessions
        self._loop = asyncio.get_running_loop()
        self._requests = Requests()
        self._receipts: deque[Receipt] = deque()
        self._held = 0
        self._active = self._ending = self._due = self._continued = False
        self._paused = self._clogged = self._hung_up = self._pipelining = False
        self._first = True

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.Transport", transport)
        self._timer = self._loop.call_later(IDLE, self._check)
        self._sessions.add(self)
        if len(self._sessions) > CONNECTIONS:
            self._refuse(Refusal(503, f"{CONNECTIONS} connections are open, which is the limit"))
            self._respond()

    def connection_lost(self, error: Exception | None) -> None:
        self._sessions.discard(self)
        self._timer.cancel()

    def data_received(self, data: bytes) -> None:
        if self._ending:
            return
        requests = self._requests
        requests.feed(data)
        self.reading = True
        try:
            while not self._ending and requests.partial and (request := requests.next()):
                self._take(*request)
        except Refusal as refusal:
            self._refuse(refusal)
        finally:
            self.reading = False
        if self._pipelining and not self._ending and len(self._receipts) < _GATHERED:
            self.respond_soon(_GATHERING)
        else:
            self._respond()
        if requests.head and requests.head.expects and not (self._continued or self._receipts):
            self._continued = True
            self._transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    def _take(self, head: RequestHead, body: bytes) -> None:
        receipt = Receipt(self, _TAKEN[head.keep_alive], len(body))
        self._receipts.append(receipt)
        self._held += receipt.size
        self._active, self._continued, self._ending = True, False, not head.keep_alive
        self._pipelining, self._first = head.adsum and not self._first, False
        try:
            self._handle(head, body, receipt)
            receipt.owed -= 1
        except Refusal as refusal:
            log.warning("refused a FIPA message: %s", refusal)
            receipt.data = response(refusal.status, str(refusal), keep_alive=head.keep_alive)
            receipt.owed = 0

    def _refuse(self, refusal: Refusal) -> None:
        """After this, there is no telling where the next request starts."""
        receipt = Receipt(self, response(refusal.status, str(refusal), keep_alive=False), 0)
        receipt.owed = 0
        self._receipts.append(receipt)
        self._ending, self._requests.head = True, None

    def respond_soon(self, delay: float = 0) -> None:
        if not self._due:
            self._due = True
            self._loop.call_later(delay, self._respond_now)

    def _respond_now(self) -> None:
        self._due = False
        self._respond()

    def _respond(self) -> None:
        receipts, transport, ready = self._receipts, self._transport, []
        if transport.is_closing():
            return
        while receipts and not receipts[0].owed:
            receipt = receipts.popleft()
            self._held -= receipt.size
            ready.append(receipt.data)
        if ready:
            transport.write(b"".join(ready))
            if self._ending and not receipts:
                self._finish()
                return
        full = self._clogged or len(receipts) > _UNANSWERED or self._held > _UNANSWERED_BYTES
        if full != self._paused:
            self._paused = full
            (transport.pause_reading if full else transport.resume_reading)()

    def _finish(self) -> None:
        """Closing with input unread would reset the connection, and lose the last response."""
        self._timer.cancel()
        self._timer = self._loop.call_later(_LINGER, self._transport.abort)
        if self._hung_up or not self._transport.can_write_eof():
            self._transport.close()
        else:
            self._transport.write_eof()

    def eof_received(self) -> bool:
        self._ending = self._hung_up = True
        return bool(self._receipts) and self._transport.can_write_eof()

    def pause_writing(self) -> None:
        self._clogged = True

    def resume_writing(self) -> None:
        self._clogged = False
        self.respond_soon()

    def _check(self) -> None:
        if self._active or (self._receipts and not self._clogged):
            self._active = False
            self._timer = self._loop.call_later(IDLE, self._check)
        elif self._clogged:
            self._transport.abort()
        else:
            self.close()

    def close(self) -> None:
        """The 408 tells a peer whose post crosses it that the post was not read."""
        self._respond()
        if not (self._receipts or self._ending or self._transport.is_closing()):
            self._transport.write(response(408, keep_alive=False))
        self._transport.close()

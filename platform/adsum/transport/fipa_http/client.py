"""The connections on which this platform posts."""

import asyncio
import os
import ssl
from collections import deque
from collections.abc import Callable
from typing import Protocol, cast

from adsum.transport.fipa_http.framing import (
    END_OF_HEAD,
    MAX_HEAD,
    Refusal,
    ResponseHead,
    read_response_head,
    request_start,
)
from adsum.transport.fipa_http.peers import Url

CONNECT = 5.0
PATIENCE = 20.0
"""Seconds without a response, after which a post is given up."""

_PATIENCE_WITH_ADSUM = 90.0  # it holds a response back while the receiver's mailbox is full
_IDLE = 15.0  # well before a server would close, since a post in flight then has no known fate
_TICK = 2.5
_PER_ADDRESS = 32
_SHUNNED = 10.0


class User(Protocol):
    """Whoever has a connection at the moment."""

    def responded(self, head: ResponseHead, text: str) -> None:
        """The oldest post in flight has its response."""

    def proceed(self) -> None:
        """More can be written."""

    def broken(self, cause: str | None) -> None:
        """The connection is gone. Without a cause, the peer has read no post that is in flight."""


class Link(asyncio.Protocol):
    """A persistent connection. Only an Adsum is sent a post before it has answered the last."""

    _transport: asyncio.Transport

    def __init__(self, address: Address) -> None:
        self.address = address
        self.user: User | None = None
        self.pipelines = self.clogged = self.closed = False
        self._loop = asyncio.get_running_loop()
        self._buffer = b""
        self._unframed = False
        self._flying = 0
        self._quiet = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.Transport", transport)
        self._timer = self._loop.call_later(_TICK, self._check)

    def write(self, requests: list[bytes]) -> None:
        if not self._flying:
            self._quiet = 0
        self._flying += len(requests)
        start = self.address.start
        self._transport.write(start + start.join(requests))

    def data_received(self, data: bytes) -> None:
        buffer, at = self._buffer + data, 0
        self._quiet = 0
        try:
            while not self.closed and at < len(buffer):
                if self._unframed:  # skip what is left of the last body
                    start = buffer.find(b"HTTP/1.", at)
                    if start < 0:
                        at = max(at, len(buffer) - 6)
                        break
                    at, self._unframed = start, False
                end = END_OF_HEAD.search(buffer, at, at + MAX_HEAD)
                if end is None:
                    if len(buffer) - at >= MAX_HEAD:
                        raise Refusal(502, "its answer is not HTTP")
                    break
                head = read_response_head(buffer[at : end.end()])
                length = head.length or 0
                if length > MAX_HEAD:
                    head, length = head._replace(keep_alive=False), 0
                elif head.keep_alive and end.end() + length > len(buffer):
                    break
                at = end.end() + length
                if head.status >= 200:
                    self._respond(head, buffer[end.end() : at])
        except Refusal as error:
            self.close(str(error))
        self._buffer = buffer[at:]
        if self.user is not None:
            self.user.proceed()

    def _respond(self, head: ResponseHead, body: bytes) -> None:
        if self.user is None or not self._flying or (head.status == 408 and self.pipelines):
            self.close(None)
            return
        self._flying -= 1
        self.pipelines, self._unframed = head.adsum, head.length is None
        self.clogged |= not head.keep_alive
        self.user.responded(head, body.decode(errors="replace").strip() if head.adsum else "")
        if not head.keep_alive:
            self.close(None)

    def pause_writing(self) -> None:
        self.clogged = True

    def resume_writing(self) -> None:
        self.clogged = False
        if self.user is not None:
            self._loop.call_soon(self.user.proceed)

    def connection_lost(self, error: Exception | None) -> None:
        self.close("it closed the connection without a response")

    def _check(self) -> None:
        patience = _PATIENCE_WITH_ADSUM if self.pipelines else PATIENCE
        self._quiet += _TICK
        if self._quiet > (patience if self._flying else _IDLE):
            self.close(f"it gave no response within {patience:g} s")
        else:
            self._timer = self._loop.call_later(_TICK, self._check)

    def close(self, cause: str | None) -> None:
        if not self.closed:
            self.closed = True
            self._timer.cancel()
            self._transport.abort()
            self.address.lost(self)
            user, self.user = self.user, None
            if user is not None:
                user.broken(cause)


class Address:
    """The connections to one URL. Each serves one receiver at a time, so none stalls another."""

    def __init__(self, url: Url, tls: Callable[[], ssl.SSLContext]) -> None:
        self.url = url
        self.start = request_start(url)
        self.links: set[Link] = set()
        self.idle: list[Link] = []
        self.waiting: deque[asyncio.Future[Link | None]] = deque()
        self.shunned_until = 0.0
        """Until then, an agent's other addresses are tried first."""
        self._tls = tls
        self._places = 0
        self._loop = asyncio.get_running_loop()

    @property
    def unused(self) -> bool:
        return not self._places

    def shun(self) -> None:
        self.shunned_until = self._loop.time() + _SHUNNED

    async def take(self) -> Link:
        """A connection for one user. Raises `OSError`, whose text is the cause."""
        while not self.idle and self._places >= _PER_ADDRESS:
            turn: asyncio.Future[Link | None] = self._loop.create_future()
            self.waiting.append(turn)
            if (freed := await turn) is not None and not freed.closed:
                return freed
        if self.idle:
            return self.idle.pop()
        self._places += 1
        url = self.url
        try:
            async with asyncio.timeout(CONNECT):
                _, link = await self._loop.create_connection(
                    lambda: Link(self), url.host, url.port, ssl=self._tls() if url.tls else None
                )
            if link.closed:
                raise OSError("it closed the connection")
        except (OSError, UnicodeError) as error:
            self.shun()
            self._free_place()
            raise OSError(_cause(error)) from None
        self.links.add(link)
        return link

    def give_back(self, link: Link) -> None:
        link.user = None
        if not self._hand_on(link):
            self.idle.append(link)

    def lost(self, link: Link) -> None:
        if link in self.links:
            self.links.remove(link)
            if link in self.idle:
                self.idle.remove(link)
            self._free_place()

    def _free_place(self) -> None:
        self._places -= 1
        self._hand_on(None)

    def _hand_on(self, link: Link | None) -> bool:
        while self.waiting:
            turn = self.waiting.popleft()
            if not turn.done():
                turn.set_result(link)
                return True
        return False


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message})"
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno).lower()
    return str(error) or f"no connection within {CONNECT:g} s"

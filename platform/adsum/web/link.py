"""One end of a console's link: numbered parcels that outlast the socket that carries them."""

import asyncio
import contextlib
import struct
from collections import deque
from collections.abc import Callable
from typing import Any

from aiohttp import ClientWebSocketResponse, WSCloseCode, WSMsgType, web

from adsum.acl.errors import MAX_SIZE
from adsum.web.limits import MAX_BODY

SUBPROTOCOL = "adsum-console"
HEARTBEAT = 20.0

Socket = web.WebSocketResponse | ClientWebSocketResponse

_HEAD = struct.Struct(">BQ")
_PART, _LAST_PART, _CONFIRM, _RESUME = range(4)
_PART_SIZE = MAX_SIZE // 2
_WINDOW, _WINDOW_SIZE = 256, 8 * MAX_SIZE


class Link:
    """A parcel is kept until the other end confirms that it has dealt with it.

    On each new socket, both ends first say which parcel they had last, and go on from there.
    """

    def __init__(self) -> None:
        self.unconfirmed: deque[tuple[bytes, Any]] = deque()
        """Each parcel, with its sender's own note."""
        self._first = 1
        self._arrived: deque[bytes] = deque()
        self._received = self._handled = 0
        self._changed = asyncio.Event()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    def has_room(self) -> bool:
        held = self.unconfirmed
        return len(held) < _WINDOW and sum(len(parcel) for parcel, _ in held) < _WINDOW_SIZE

    def send(self, parcel: bytes, note: Any = None) -> None:
        """Only while `has_room`: the other end drops a link that sends more."""
        self.unconfirmed.append((parcel, note))
        self._changed.set()

    async def peek(self) -> bytes:
        """The first parcel that is not yet confirmed, once there is one."""
        await self.until(lambda: self._arrived)
        return self._arrived[0]

    def confirm(self) -> None:
        self._arrived.popleft()
        self._handled += 1
        self._changed.set()

    async def leave(self, socket: Socket) -> None:
        """Confirm all that was handled, and end the link for good."""
        await socket.send_bytes(_HEAD.pack(_CONFIRM, self._handled))
        await socket.close()

    async def run(self, socket: Socket) -> bool:
        """Carry parcels until the socket closes. True if the other end left for good."""
        writing = None
        parts: list[bytes] = []
        size = 0
        try:
            await socket.send_bytes(_HEAD.pack(_RESUME, self._received))
            while (frame := await socket.receive()).type is WSMsgType.BINARY:
                kind, number = _HEAD.unpack_from(frame.data)
                if kind == _RESUME:
                    writing = writing or asyncio.create_task(self._write(socket, number + 1))
                elif kind == _CONFIRM:
                    while self.unconfirmed and self._first <= number:
                        self.unconfirmed.popleft()
                        self._first += 1
                elif number == self._received + 1:
                    size = (size if parts else sum(map(len, self._arrived))) + len(frame.data)
                    if size > MAX_BODY + _WINDOW_SIZE or len(self._arrived) >= _WINDOW:
                        return True
                    parts.append(frame.data[_HEAD.size :])
                    if kind == _LAST_PART:
                        self._arrived.append(b"".join(parts))
                        self._received, parts = number, []
                self._changed.set()
        except ConnectionError:
            return False
        except struct.error:
            return True
        finally:
            if writing is not None:
                writing.cancel()
        return frame.type is WSMsgType.CLOSE and frame.data == WSCloseCode.OK

    async def _write(self, socket: Socket, number: int) -> None:
        confirmed = 0

        def unsent() -> bool:
            return max(number, self._first) < self._first + len(self.unconfirmed)

        def due() -> bool:
            return unsent() or confirmed < self._handled

        with contextlib.suppress(ConnectionError):  # `run` sees the socket close
            while True:
                await self.until(due)
                if confirmed < self._handled:
                    confirmed = self._handled
                    await socket.send_bytes(_HEAD.pack(_CONFIRM, confirmed))
                if unsent():
                    number = max(number, self._first)
                    parcel, _ = self.unconfirmed[number - self._first]
                    for start in range(0, len(parcel), _PART_SIZE):
                        end = start + _PART_SIZE
                        kind = _PART if end < len(parcel) else _LAST_PART
                        await socket.send_bytes(_HEAD.pack(kind, number) + parcel[start:end])
                    number += 1

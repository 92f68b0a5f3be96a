"""What nodes send each other. A carrier may lose a chunk, but must not reorder them."""

import struct
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from adsum.acl.errors import MAX_SIZE
from adsum.kernel.mail import MAX_ATTACHMENT
from adsum.kernel.wire import Name, Wire

VERSION = 1

MAX_CONTENT = MAX_ATTACHMENT * 4 // 3 + MAX_SIZE
"""The largest attachment, in Base64."""

CHUNK = 1_000_000
"""The most bytes of a frame in one chunk."""

_HEAD = struct.Struct("!HHH")  # frame, index, count

TAKEN, GAP, NOT_HERE, GONE, LOST = range(5)


class Parcel(Struct, array_like=True, gc=False):
    """Consecutive mails from one node to one name. With none, it asks for an `Ack`."""

    to: Name
    origin: str
    stream: int
    after: int
    """The serial that the receiver must have had already; 0 if all before were acknowledged."""
    serials: list[int]
    mails: list[Wire]
    unhandled: int = 0
    """The last serial that the receiver has acknowledged, and may hold only in its memory."""

    @property
    def guest(self) -> bool:
        return not self.mails or any(mail.guest for mail in self.mails)


class Ack(Struct, array_like=True, omit_defaults=True, gc=False):
    to: str
    origin: str
    upto: int
    credit: int = 0
    """How many unacknowledged mails the origin may have."""
    verdict: int = TAKEN
    reason: str = ""
    unhandled: tuple[int, ...] | None = ()
    """The ids of the one-way mail that a crash would take with it; `None` if it is not said."""


class Frame(Struct, array_like=True, gc=False):
    parcels: list[Parcel]
    acks: list[Ack]


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Frame).decode


def chunks(frame: Frame, number: int, size: int = CHUNK) -> Iterator[bytes]:
    data = _encode(frame)
    count = -(-len(data) // size)
    for index in range(count):
        part = data[index * size : (index + 1) * size]
        yield _HEAD.pack(number & 0xFFFF, index, count) + part


class Assembler:
    """Puts one peer's chunks together, and drops a frame that lacks one."""

    def __init__(self) -> None:
        self._number = -1
        self._parts: list[bytes] = []

    def add(self, chunk: bytes) -> Frame | None:
        """The frame that this chunk completes. Raises `ValueError` for what is not a frame."""
        if len(chunk) < _HEAD.size:
            raise ValueError("a chunk is too short")
        number, index, count = _HEAD.unpack_from(chunk)
        if count == 1:
            return _decode(memoryview(chunk)[_HEAD.size :])
        if (count - 8) * (len(chunk) - _HEAD.size) > MAX_CONTENT or len(chunk) > CHUNK + _HEAD.size:
            raise ValueError("a frame is over the size limit")
        if index == 0:
            self._number, self._parts = number, []
        if number != self._number or index != len(self._parts) or index >= count:
            self._parts = []
            return None
        self._parts.append(chunk[_HEAD.size :])
        if index + 1 < count:
            return None
        parts, self._parts = self._parts, []
        return _decode(b"".join(parts))

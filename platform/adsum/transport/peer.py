"""What waits to be sent to one other node."""

import contextlib
from collections import deque
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from adsum.kernel.cell import Cell
from adsum.kernel.journal import StorageError
from adsum.kernel.scheduler import Waiter
from adsum.transport.depot import size_of
from adsum.transport.frames import CHUNK, Ack, Assembler, Frame, Parcel, chunks

if TYPE_CHECKING:
    from adsum.transport.channel import Channel
    from adsum.transport.courier import Courier

_FRAME = 500_000
_RELAYED = 10_000
_NOT_ASKED = (None, False)


class Peer:
    """Everything that is queued when the link is free goes in one frame."""

    def __init__(self, courier: Courier, node: str) -> None:
        self.node = node
        self.online = False
        self.channels: set[Channel] = set()
        self.assembler = Assembler()
        self._courier = courier
        self._ready: dict[Channel, None] = {}
        self._acks: dict[tuple[str, str, int], Ack] = {}
        self._stateless: dict[tuple[str, str, int], tuple[Cell, bool]] = {}
        self._relayed: deque[Parcel] = deque()
        self._idle: Waiter | None = None

    @property
    def busy(self) -> bool:
        return self.online and self._idle is None

    def _rouse(self) -> None:
        if self._idle is not None:
            self._idle.wake()
            self._idle = None

    def wants_to_send(self, channel: Channel) -> None:
        self._ready[channel] = None
        self._rouse()

    def forget(self, channel: Channel) -> None:
        self.channels.discard(channel)
        self._ready.pop(channel, None)

    def acknowledge(self, ack: Ack, stateless: Cell | None = None, asked: bool = False) -> None:
        """For a `stateless` agent it will say what is unhandled; all of that, if `asked`."""
        key = (ack.origin, ack.to, ack.verdict)
        if stateless is not None:
            self._stateless[key] = stateless, asked or self._stateless.get(key, _NOT_ASKED)[1]
        if (earlier := self._acks.get(key)) is not None:
            ack.upto = max(ack.upto, earlier.upto)
        self._acks[key] = ack
        self._rouse()

    def relay(self, parcel: Parcel) -> None:
        """Pass on another node's parcel. If too many wait, its origin will send it again."""
        if len(self._relayed) < _RELAYED:
            self._relayed.append(parcel)
            self._rouse()

    def _frame(self) -> Frame:
        parcels: list[Parcel] = []
        size = 0
        while self._relayed and size < _FRAME:
            parcels.append(self._relayed.popleft())
            size += size_of(parcels[-1])
        while self._ready and size < _FRAME:
            channel = next(iter(self._ready))
            del self._ready[channel]
            parcel, length = channel.parcel(_FRAME - size)
            parcels.append(parcel)
            size += length
        while self._stateless:
            key, (cell, asked) = self._stateless.popitem()
            self._courier.custody.describe(self._acks[key], cell, asked=asked)
        acks, self._acks = list(self._acks.values()), {}
        return Frame(parcels, acks)

    async def pump(self, send: Callable[[bytes], Awaitable[object]], size: int = CHUNK) -> None:
        """Send frames for as long as a link lasts. Cancel it when the link ends."""
        node, number = self._courier.node, 0
        self.online = True
        for channel in list(self.channels):
            channel.reroute()
        try:
            while True:
                while not (self._ready or self._acks or self._relayed):
                    self._idle = Waiter(node.router.scheduler)
                    await self._idle
                frame, number = self._frame(), number + 1
                if node.journal is not None and node.journal.unwritten:
                    with contextlib.suppress(StorageError):  # nothing leaves ahead of its cause
                        await node.journal.flush(sync=False)
                for chunk in chunks(frame, number, size):
                    await send(chunk)
        finally:
            self.online, self._idle = False, None
            for channel in list(self.channels):
                channel.set_capacity()

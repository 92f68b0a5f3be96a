"""A link within one process. It has no socket and no heartbeat, so a virtual clock can run it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from adsum.kernel.scheduler import stop_task

if TYPE_CHECKING:
    from adsum.transport.hub import Hub


class _Received(NamedTuple):
    data: bytes | None


class _End:
    """As much of a WebSocket as a link uses. `None` ends it."""

    def __init__(self, incoming: asyncio.Queue[Any], outgoing: asyncio.Queue[Any]) -> None:
        self._incoming, self.send_bytes = incoming, outgoing.put

    async def receive(self) -> _Received:
        return _Received(await self._incoming.get())

    async def receive_bytes(self, timeout: float) -> bytes:
        return (await self.receive()).data or b""

    async def close(self, **why: object) -> None:
        await self.send_bytes(None)


@asynccontextmanager
async def link_to(hub: Hub, participant: str) -> AsyncIterator[Any]:
    """A leaf's end of a new link, with the rights of a participant of this name."""
    up, down = asyncio.Queue[Any](), asyncio.Queue[Any]()
    far_end: Any = _End(up, down)
    serving = hub.node.start_task(hub.serve(far_end, participant), f"link to {participant}")
    serving.add_done_callback(lambda _: down.put_nowait(None))
    try:
        yield _End(down, up)
    finally:
        await stop_task(serving)

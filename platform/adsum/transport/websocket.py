"""Carries a peer's chunks over a WebSocket, at either end."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from adsum.transport.courier import Courier
from adsum.transport.frames import Assembler, Parcel
from adsum.transport.peer import Peer

if TYPE_CHECKING:
    from aiohttp import ClientWebSocketResponse
    from aiohttp.web import WebSocketResponse

log = logging.getLogger("adsum")

SUBPROTOCOL = "adsum-leaf"
HEARTBEAT = 5.0
MAX_CHUNK = 4 << 20


async def carry(
    socket: "WebSocketResponse | ClientWebSocketResponse",
    courier: Courier,
    peer: Peer,
    check: Callable[[Parcel], None] | None = None,
) -> None:
    """Return when the link has ended."""

    async def send() -> None:
        with contextlib.suppress(ConnectionError):
            await peer.pump(socket.send_bytes)

    peer.assembler = Assembler()
    sending = courier.node.start_task(send(), f"link to {peer.node}")
    try:
        while isinstance(chunk := (await socket.receive()).data, bytes):
            courier.receive(peer, chunk, check)
    except ValueError as error:
        log.error("closing the link to node %s: %s", peer.node, error)
    finally:
        sending.cancel()
        await asyncio.wait([sending])

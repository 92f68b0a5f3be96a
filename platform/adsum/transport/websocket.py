"""Carries a peer's chunks over a WebSocket, at either end."""

import asyncio
import contextlib
import logging
from typing import TYPE_CHECKING

from adsum.transport.courier import Courier
from adsum.transport.customs import Customs
from adsum.transport.frames import CHUNK, Assembler
from adsum.transport.peer import Peer

if TYPE_CHECKING:
    from aiohttp import ClientWebSocketResponse
    from aiohttp.web import WebSocketResponse

    Socket = WebSocketResponse | ClientWebSocketResponse

log = logging.getLogger("adsum")

SUBPROTOCOL = "adsum-leaf"
HEARTBEAT = 5.0
MAX_CHUNK = 4 << 20

_POLICY_VIOLATION = 1008
_CLOSE_REASON = 123
"""The bytes that a close frame has for its reason."""


async def send_whole(socket: Socket, data: bytes) -> None:
    """Send a greeting of any size. A part that is not a full chunk is the last."""
    for start in range(0, len(data) + 1, CHUNK):
        await socket.send_bytes(data[start : start + CHUNK])


async def receive_whole(socket: Socket, patience: float, *, short: bool = False) -> bytes:
    """What `send_whole` sent. With `short`, more than `MAX_CHUNK` bytes raise `ValueError`."""
    parts = [await socket.receive_bytes(timeout=patience)]
    while len(parts[-1]) == CHUNK:
        if short and len(parts) * CHUNK > MAX_CHUNK:
            raise ValueError(f"the list of the leaf's agents is over {MAX_CHUNK >> 20} MiB")
        parts.append(await socket.receive_bytes(timeout=patience))
    return b"".join(parts)


async def carry(
    socket: Socket, courier: Courier, peer: Peer, customs: Customs | None = None
) -> str:
    """Return when the link has ended, with the reason if either end has refused the other."""

    async def send() -> None:
        with contextlib.suppress(ConnectionError):
            await peer.pump(socket.send_bytes)

    async def show_life() -> None:
        """aiohttp's ping queues behind its own mail, so on a slow link the pong comes too late."""
        with contextlib.suppress(ConnectionError):
            while True:
                await asyncio.sleep(HEARTBEAT / 2)
                await socket.pong()

    peer.assembler, check = Assembler(), customs.check if customs else None
    jobs = (send, show_life) if hasattr(socket, "pong") else (send,)
    tasks = [courier.node.start_task(job(), f"link to {peer.node}") for job in jobs]
    try:
        while True:
            if customs is not None:
                await customs.pace()
            message = await socket.receive()
            if not isinstance(message.data, bytes):
                return str(message.extra) if message.data == _POLICY_VIOLATION else ""
            courier.receive(peer, message.data, check)
    except ValueError as error:
        log.error("closing the link to node %s: %s", peer.node, error)
        reason = str(error).encode("ascii", "replace")[:_CLOSE_REASON]
        await socket.close(code=_POLICY_VIOLATION, message=reason)
        return str(error)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

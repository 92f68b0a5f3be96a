"""Carries chunks between members over plain NATS subjects, one for each pair of nodes."""

import asyncio
from functools import lru_cache
from urllib.parse import unquote

import nats

from adsum.storage.jet import HEADERS, token
from adsum.transport.cluster.membership import Membership
from adsum.transport.courier import Courier
from adsum.transport.frames import CHUNK

_WINDOW = 1_500_000
"""Bytes after which a sender waits for its receiver. NATS drops a reader that falls behind."""
_CATCH_UP = 2.0


class Carrier:
    def __init__(self, courier: Courier, membership: Membership) -> None:
        self._courier = courier
        self._membership = membership
        self._pumps: dict[str, tuple[int, asyncio.Task[None]]] = {}

    def _subject(self, to: str) -> str:
        return f"{self._membership.subjects}mail.{token(to)}."

    async def listen(self) -> None:
        own = self._subject(self._membership.node)
        await self._membership.client.subscribe_now(f"{own}*", self._receive)

    def link_to(self, node: str) -> asyncio.Task[None]:
        """The task that ends when this run of a member does."""
        return self._pumps[node][1]

    def follow(self, node: str) -> None:
        """Send to a member if it is alive, and afresh if it has restarted."""
        member, pump = self._membership.members.records.get(node), self._pumps.get(node)
        boot = member.boot if member and member.alive else None
        if (pump and pump[0]) == boot:
            return
        if pump is not None:
            del self._pumps[node]
            pump[1].cancel()
        if boot is not None:
            pumping = self._pump(node, pump and pump[1])
            self._pumps[node] = (boot, self._courier.node.start_task(pumping, f"link to {node}"))

    async def _pump(self, node: str, earlier: asyncio.Task[None] | None) -> None:
        client = self._membership.client
        subject, unread = self._subject(node) + token(self._membership.node), 0

        async def send(chunk: bytes) -> None:
            nonlocal unread
            try:
                if client.is_connected:
                    await client.publish_now(subject, chunk)
                    if (unread := unread + len(chunk)) > _WINDOW:
                        unread = 0
                        await client.request(subject, timeout=_CATCH_UP)
            except nats.errors.Error, TimeoutError:
                pass  # the channel sends it again

        if earlier is not None:
            await asyncio.wait([earlier])
        await self._courier.peer(node).pump(send, min(CHUNK, client.max_payload - HEADERS))

    def _receive(self, subject: bytes, chunk: bytes) -> None:
        if not self._membership.replaced:
            self._courier.receive(self._courier.peer(_sender(subject)), chunk)


@lru_cache(maxsize=1024)
def _sender(subject: bytes) -> str:
    return unquote(subject.rpartition(b".")[2])

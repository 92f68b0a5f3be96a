"""Which nodes are alive. Each renews a lease, and any may end one that has run out."""

import asyncio
import contextlib
import math
import os
import secrets
from collections.abc import AsyncIterator, Callable
from time import monotonic
from typing import Self

import nats
from msgspec import Struct
from msgspec.structs import replace
from nats.aio.msg import Msg

from adsum.kernel.scheduler import stop_task
from adsum.storage.broker import Broker, connected
from adsum.storage.jet import Stream, token
from adsum.storage.jetstream import JetStreamStorage
from adsum.transport.cluster.registry import Registry

LEASE = 10.0
"""Seconds of silence after which a node counts as dead, unless `ADSUM_LEASE` says otherwise."""

_ANSWER = 1.0


class Member(Struct, frozen=True):
    boot: int
    lease: float
    alive: bool = True
    classes: tuple[str, ...] = ()
    leaves: dict[str, tuple[bool, tuple[str, ...]]] = {}
    """Whether each of its leaves is online, and its classes."""
    trusted: tuple[str, ...] = ()
    """Those of its leaves that are the operator's."""
    gateway: bool = False
    """Whether it has a way to foreign agents, which nodes without one then use."""


class Holding(Struct, frozen=True):
    """Who has a name."""

    node: str
    boot: int
    kind: str = "client"
    durable: bool = False
    entry: bytes | None = None
    leaf: str | None = None
    pinned: bool = False
    """Only its node knows how a move to or from a leaf has ended, so it cannot fail over."""
    arriving: bool = False


def _lease() -> float:
    given = os.environ.get("ADSUM_LEASE") or str(LEASE)
    with contextlib.suppress(ValueError):
        if 0 < float(given) < math.inf:
            return float(given)
    raise ValueError(f"ADSUM_LEASE must be a number of seconds above 0, not {given!r}")


class Membership:
    def __init__(self, client: Broker, platform: str, node: str) -> None:
        self.client = client
        self.node = node
        self.subjects = f"adsum.{token(platform)}."
        self._streams = [Stream(client, platform, part) for part in ("nodes", "names", "logs")]
        self.members = Registry(self._streams[0], Member)
        self.names = Registry(self._streams[1], Holding)
        self.storage = JetStreamStorage(self._streams[2], node)
        self.own = Member(secrets.randbits(62), _lease())
        self.replaced = False
        self.on_change: Callable[[str], None] = lambda node: None
        """A node has come, gone or changed its classes."""
        self.on_revival: Callable[[], None] = lambda: None
        self._seen: dict[str, float] = {}
        self._renewing = asyncio.Lock()
        self.members.on_change = self._changed

    @classmethod
    @contextlib.asynccontextmanager
    async def join(cls, urls: str, platform: str, node: str) -> AsyncIterator[Self]:
        async with connected(urls, f"adsum {platform} {node}") as client:
            self = cls(client, platform, node)
            for stream, keep in zip(self._streams, (1, 1, -1), strict=True):
                await stream.create(keep=keep)
            await self.members.refresh()
            if (self.alive(node) and await self._nudge(node)) or not await self._put_own():
                raise OSError(f"a node named {node!r} is running already; choose another --node")
            await client.subscribe(f"{self.subjects}news.{token(node)}", cb=self._news)
            await self.names.refresh()
            beating = asyncio.ensure_future(self._beat())
            try:
                yield self
            finally:
                await stop_task(beating)
                self.on_change = lambda node: None
                self.names.on_change = lambda name, old: None
                await stop_task(asyncio.ensure_future(self._leave()), after=2 * _ANSWER)

    async def _leave(self) -> None:
        with contextlib.suppress(OSError):
            await self.members.reread(self.node)
            if self.holds(self.node, self.own.boot):
                await self.members.put(self.node, replace(self.own, alive=False))
                await self.tell_all()

    def alive(self, node: str) -> bool:
        return node in self.members.records and self.members.records[node].alive

    def holds(self, node: str, boot: int) -> bool:
        """Whether this run of a node still has its lease."""
        return self.alive(node) and self.members.records[node].boot == boot

    def _changed(self, node: str, old: Member | None) -> None:
        self._seen[node] = monotonic()
        if self.members.records.get(node) != old:
            self.on_change(node)

    async def _put_own(self) -> bool:
        return await self.members.put(self.node, self.own)

    async def renew(self) -> None:
        """Write this node's record. If it was declared dead meanwhile, it comes back."""
        async with self._renewing:
            while not self.replaced:
                known = self.members.records.get(self.node, self.own)
                self.replaced = known.boot != self.own.boot
                if self.replaced:
                    self.on_change(self.node)
                elif await self._put_own() and not known.alive:
                    await self.names.refresh()
                    for name in list(self.names.records):  # marks of deletion do not last
                        await self.names.reread(name)
                    self.on_revival()
                    return
                elif self.members.records.get(self.node) == self.own:
                    return

    async def _beat(self) -> None:
        """Only a node that has itself been in touch for a whole lease judges another."""
        in_touch = last = monotonic()
        while not self.replaced:
            await asyncio.sleep(self.own.lease / 8)
            with contextlib.suppress(OSError):
                await self.renew()
                await self.members.refresh()
                now = monotonic()
                in_touch, last = (now if now - last > self.own.lease / 2 else in_touch), now
                for node, member in list(self.members.records.items()):
                    silence = now - max(self._seen[node], in_touch)
                    if member.alive and silence > member.lease * 7 / 8:
                        await self.members.put(node, replace(member, alive=False))
                await self.names.refresh()

    async def _news(self, message: Msg) -> None:
        await asyncio.gather(self.members.refresh(), self.names.refresh())
        await message.respond(b"")

    async def _nudge(self, node: str) -> bool:
        try:
            await self.client.request(f"{self.subjects}news.{token(node)}", timeout=_ANSWER)
        except nats.errors.Error, TimeoutError:
            return False
        return True

    async def tell_all(self) -> None:
        """Wait until the other nodes have read what this one has written, or are slow to."""
        others = [node for node in self.members.records if node != self.node and self.alive(node)]
        await asyncio.gather(*map(self._nudge, others))

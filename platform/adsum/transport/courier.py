"""Delivers mail between nodes once and in order, over any carrier of chunks."""

import asyncio
import contextlib
import itertools
import logging
import math
import secrets
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from adsum.acl import AID
from adsum.kernel.asking import STREAMS
from adsum.kernel.cell import Cell
from adsum.kernel.endpoint import Endpoint, stream_of
from adsum.kernel.journal import Tables
from adsum.kernel.mail import PROBE
from adsum.kernel.node import Node
from adsum.kernel.router import advance
from adsum.kernel.scheduler import Waiter
from adsum.kernel.wire import from_stored, from_wire
from adsum.transport.channel import HELD, POST, Channel
from adsum.transport.custody import Custody
from adsum.transport.frames import GAP, GONE, LOST, NOT_HERE, Ack, Parcel
from adsum.transport.peer import Peer
from adsum_ontologies.common import Reason

log = logging.getLogger("adsum")

_TICK = 0.25
_PROBE_EVERY = 12
_LOG = "!courier"
_FOREIGN = 10_000


class Atlas(Protocol):
    """Where names are. A name of the form `anything:NODE` is always on that node."""

    def locate(self, name: str) -> str | None:
        """The node for a name's mail: this one to hold it, and `None` for an unknown name."""

    def reaches(self, node: str) -> str:
        """The peer through which a node is reached."""

    def not_here(self, name: str, parcel: Parcel) -> Reason | bool:
        """A parcel has come for a name that is not here.

        Return true if it has been passed on, false if its origin should try again, or the reason
        why it should give up.
        """


def node_in(name: str) -> str | None:
    """The node that a name such as `node:a` is tied to."""
    return name.partition(":")[2] or None if "@" not in name else None


class Courier:
    def __init__(self, node: Node, atlas: Atlas, logs: dict[str, Tables]) -> None:
        self.node = node
        self.router = node.router
        self.origin = node.name
        self.atlas = atlas
        self.channels: dict[str, Channel] = {}
        self.peers: dict[str, Peer] = {}
        self.custody = Custody(self)
        self.lost = 0
        self._logs = logs
        self._foreign: dict[str, Endpoint] = {}
        self._owed: set[tuple[str, str]] = set()
        self._timers: set[asyncio.TimerHandle] = set()
        self._ticking = self._probing = self._closed = False
        self._ticks = 0
        # Serials only ever rise, also across a restart and the restore of an old backup.
        before = logs.get(_LOG, {}).get("stream", {})
        self.stream: int = before.get("id") or secrets.randbits(62)
        first = max(before.get("first", 0) + (1 << 36), time.time_ns() // 50)
        self.next_serial: Callable[[], int] = itertools.count(first).__next__
        if node.journal is not None:
            node.journal.change(_LOG).tables["stream"].update(id=self.stream, first=first)
        node.router.finders.append(self.find)

    def resume(self) -> None:
        """Go on with the mail that an earlier run had stored. The atlas must be ready."""
        for key, tables in self._logs.items():
            if key.startswith(POST) and (stored := sorted(tables.get("mail", {}).items())):
                mails = [from_stored(wire) for _, wire in stored]
                for mail, (serial, _) in zip(mails, stored, strict=True):
                    mail.serial = serial
                name = mails[0].to
                channel = self.channels[name] = Channel(self, name)
                channel.restore(mails)
                if here := self.router.routes.get(name):
                    channel.hand_over(here)
                else:
                    self._open(channel)
        self._logs = {}

    def find(self, name: str) -> Channel | None:
        if self._closed or self.atlas.locate(name) is None:
            return None
        channel = self.channels[name] = Channel(self, name)
        self._open(channel)
        return channel

    def _open(self, channel: Channel) -> None:
        self.router.routes[channel.name] = channel
        channel.reroute()
        if not self._ticking:
            self._ticking = True
            self.later(_TICK, self._tick)

    def moved(self, name: str) -> None:
        """The atlas has news of a name."""
        if channel := self.channels.get(name):
            channel.reroute()

    def peer(self, node: str) -> Peer:
        via = self.atlas.reaches(node)
        if via not in self.peers:
            self.peers[via] = Peer(self, via)
        return self.peers[via]

    def later(self, delay: float, callback: Callable[..., object], *arguments: Any) -> None:
        def fire() -> None:
            self._timers.discard(timer)
            callback(*arguments)

        if not self._closed:
            timer = self.router.scheduler.loop.call_later(delay, fire)
            self._timers.add(timer)

    def _tick(self) -> None:
        self._ticks += 1
        if self._ticks % _PROBE_EVERY == 0:
            self._probe_streams()
        for channel in list(self.channels.values()):
            channel.tick()
        self._ticking = bool(self.channels) or self._probing
        if self._ticking:
            self.later(_TICK, self._tick)

    def _probe_streams(self) -> None:
        """A stateless publisher whose node has crashed cannot say that its streams are gone."""
        open_ended = [
            pending.mail
            for pending in self.router.pending.values()
            if pending.deadline == math.inf and pending.mail.act in STREAMS
        ]
        idle = {q.to: self.router.find(q.to) for q in open_ended if "@" not in q.to}
        idle = {name: to for name, to in idle.items() if to is None or not to.box}
        for question in open_ended:
            if question.to in idle:
                probe = self.router.new_mail(PROBE, question.sender, question.to, None)
                probe.re = question.id
                self.router.deliver(probe)
        self._probing = bool(open_ended)

    # Receiving

    def receive(
        self, peer: Peer, chunk: bytes, check: Callable[[Parcel], None] | None = None
    ) -> None:
        """Take a chunk from a peer. `check` may change each parcel, or raise `ValueError`."""
        frame = peer.assembler.add(chunk)
        if frame is None:
            return
        for ack in frame.acks:
            if check is not None and ack.verdict != NOT_HERE and not self._has(peer, ack.to):
                continue  # only a name's own node speaks for it
            if ack.origin != self.origin:
                if relay := self.peers.get(self.atlas.reaches(ack.origin)):
                    relay.acknowledge(ack)
            elif channel := self.channels.get(ack.to):
                channel.acknowledged(ack)
        for parcel in frame.parcels:
            if check is not None:
                check(parcel)
            self._take(parcel)

    def record(self, parcel: Parcel) -> None:
        """Show sniffers the mail that only passes through this node."""
        if self.router.traffic.wanted:
            for wire in parcel.mails:
                self.router.traffic.record(from_wire(wire))

    def _has(self, peer: Peer, name: str) -> bool:
        return self.atlas.locate(name) in (peer.node, None)

    def _take(self, parcel: Parcel) -> None:
        router, origin = self.router, parcel.origin
        name = parcel.to if isinstance(parcel.to, str) else AID.of(parcel.to)
        target = router.routes.get(name)
        if target is None or not target.local:
            target = self._elsewhere(name, parcel)
            if target is None:
                return
        key = stream_of(origin, parcel.stream)
        had = target.marks.get(key, 0) if target.marks else 0
        if had < parcel.unhandled:  # this is not the agent that took them
            self.peer(origin).acknowledge(Ack(str(name), origin, parcel.unhandled, verdict=LOST))
            return
        if had < parcel.after:
            self.peer(origin).acknowledge(Ack(str(name), origin, 0, verdict=GAP))
            return
        if len(target.box) > 2 * HELD + 2 * target.capacity:
            return  # its origin has ignored its credit
        if parcel.serials and advance(target, key, parcel.serials[-1]):
            for serial, wire in zip(parcel.serials, parcel.mails, strict=True):
                if serial > had:
                    mail = from_wire(wire)
                    mail.to = name if target.local else mail.to
                    (router.deliver if wire.act == PROBE else router.post)(mail)
            had = parcel.serials[-1]
        target.when_taken(
            partial(self._acknowledge, target, str(name), origin, had, not parcel.mails)
        )

    def _elsewhere(self, name: str, parcel: Parcel) -> Endpoint | None:
        """For a foreign name, what remembers the parcels for it. Any other is not taken here."""
        if "@" in name and not isinstance(self.router.find(name), Channel | None):
            if name not in self._foreign and len(self._foreign) >= _FOREIGN:
                del self._foreign[next(iter(self._foreign))]
            return self._foreign.setdefault(name, _Foreign(self.router, name))
        outcome = self.atlas.not_here(name, parcel)
        if outcome is not True:
            last = parcel.serials[-1] if parcel.serials else parcel.after
            verdict, text = (GONE, str(outcome)) if outcome else (NOT_HERE, "")
            ack = Ack(str(name), parcel.origin, last, verdict=verdict, reason=text)
            self.peer(parcel.origin).acknowledge(ack)
        return None

    def _acknowledge(
        self, target: Endpoint, name: str, origin: str, upto: int, asked: bool
    ) -> None:
        if target.fenced:
            return
        queue = target if target.local else self.router.find(name) or target
        room = len(queue.box) < queue.capacity
        ack = Ack(name, origin, upto, queue.capacity if room else 0)
        self.peer(origin).acknowledge(ack, _stateless(target), asked)
        if not room and (origin, name) not in self._owed:
            self._owed.add((origin, name))
            queue.when_room(partial(self._grant, queue, name, origin))

    def _grant(self, queue: Endpoint, name: str, origin: str) -> None:
        self._owed.discard((origin, name))
        ack = Ack(name, origin, 0, max(queue.capacity, 1))
        self.peer(origin).acknowledge(ack, _stateless(queue))

    # Waiting and ending

    def store(self) -> None:
        for channel in self.channels.values():
            if channel.box:
                channel.store()

    async def delivered(self, channels: list[Channel]) -> None:
        """Wait until the mail that these channels have now is with its receivers."""
        waiters = [Waiter(self.router.scheduler) for _ in channels]
        for channel, waiter in zip(channels, waiters, strict=True):
            channel.when_taken(waiter.wake)
        for waiter in waiters:
            await waiter

    async def drain(self) -> None:
        """Before the links close, give the last mail a moment to arrive."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self.node.grace / 4):
                channels = self.channels.values()
                await self.delivered([c for c in channels if c.peer and c.peer.online])
                while any(peer.busy for peer in self.peers.values()):  # noqa: ASYNC110
                    await asyncio.sleep(0.001)  # for the last acknowledgements

    def close(self) -> None:
        self._closed = True
        for timer in self._timers:
            timer.cancel()
        reason = Reason(code="node-stopped", text=f"node {self.origin!r} stopped before it arrived")
        for channel in self.channels.values():
            channel.give_up(reason)
        if self.lost:
            log.warning("%d messages for other nodes were not delivered", self.lost)


def _stateless(target: Endpoint) -> Cell | None:
    return target if isinstance(target, Cell) and not target.durable else None


class _Foreign(Endpoint):
    __slots__ = ()
    local = False

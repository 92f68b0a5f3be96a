"""This node's mail for one name that is elsewhere."""

from collections import deque
from collections.abc import Callable
from itertools import takewhile
from typing import TYPE_CHECKING

from adsum.acl import AID
from adsum.kernel.endpoint import Endpoint, stream_of
from adsum.kernel.mail import Mail, Packed, pack
from adsum.kernel.router import advance
from adsum.kernel.wire import Wire, to_wire
from adsum.transport.custody import one_way
from adsum.transport.frames import GAP, GONE, LOST, MAX_CONTENT, NOT_HERE, Ack, Parcel
from adsum_ontologies.common import Reason

if TYPE_CHECKING:
    from adsum.transport.courier import Courier
    from adsum.transport.peer import Peer

HELD = 10_000
"""Mails kept for a name whose node is away, before senders have to wait."""

POST = "!post "
"""Begins the name of the log that stores a channel."""

_FIRST_CREDIT = 64
_BURST = 250  # a sender gives way after this many, so that both ends work at once
_IDLE_TICKS = 20
_UNHANDLED = 200_000  # or a participant's leaf could have this node keep mail without end


class Channel(Endpoint):
    """A mail stays in `box` until the receiver's own node has acknowledged it.

    So a lost frame, a dropped link and a move all have one cure: send the box again. The
    receiver's `marks` tell it which of those mails it has had.
    """

    __slots__ = (
        "_credit",
        "_last",
        "_misses",
        "_stored",
        "_taken",
        "_ticks",
        "_unhandled",
        "_unsent",
        "courier",
        "peer",
    )

    local = False

    def __init__(self, courier: Courier, name: str) -> None:
        super().__init__(courier.router, name, HELD)
        self.courier = courier
        self.peer: Peer | None = None
        self._unsent: deque[Mail] = deque()
        self._unhandled: list[Mail] = []
        """Acknowledged, but only in the memory of a stateless agent. See `custody`."""
        self._last = 0
        """The serial of the last mail sent."""
        self._credit = _FIRST_CREDIT
        self._taken: deque[tuple[int, Callable[[], None]]] = deque()
        self._stored: dict[int, None] = {}
        self._ticks = self._misses = 0

    def push(self, mail: Mail) -> None:
        try:
            content = mail.content = pack(mail.content)
            if type(content) is Packed and len(content.json) > MAX_CONTENT:
                raise ValueError("its content is over the limit of 1 GiB")
        except (TypeError, ValueError) as error:
            self.router.bounce(mail, Reason(code="cannot-send", text=str(error)))
            return
        mail.serial = self.courier.next_serial()
        if not self.box:
            self._ticks = 0
        self.box.append(mail)
        self._unsent.append(mail)
        if len(self._unsent) == 1 and self.peer is not None:
            self.peer.wants_to_send(self)

    def restore(self, mails: list[Mail]) -> None:
        self.box.extend(mails)
        self._stored = dict.fromkeys(mail.serial for mail in mails)

    def when_taken(self, callback: Callable[[], None]) -> None:
        if self.box:
            self._taken.append((self.box[-1].serial, callback))
        else:
            callback()

    # Sending

    def reroute(self) -> None:
        """Look the name up again, and send everything afresh to where it is now."""
        courier = self.courier
        if courier.channels.get(self.name) is not self:
            return
        if self.peer is not None:
            self.peer.forget(self)
        node = courier.atlas.locate(self.name)
        self.peer = courier.peer(node) if node is not None and node != courier.origin else None
        if node is None:
            self._lose()
            if self.box:
                unknown = self.router.unknown(self.name, guest=any(m.guest for m in self.box))
                self._settle(self.box[-1].serial, unknown)
            self.close()
            return
        self._last, self._unsent, self._credit = 0, self.box.copy(), _FIRST_CREDIT
        if self.peer is not None:
            self.peer.channels.add(self)
            if self._unsent:
                self.peer.wants_to_send(self)
        self.set_capacity()

    def set_capacity(self) -> None:
        if self.peer is None or not self.peer.online:
            self.capacity = HELD
        else:
            self.capacity = min(self._credit, len(self.box) - len(self._unsent) + _BURST)
        if self.blocked:
            self.admit()

    def parcel(self, budget: int) -> tuple[Parcel, int]:
        """The next mails to send, and about how many bytes they are."""
        unsent, after = self._unsent, self._after()
        serials, mails, size = [], [], 0
        while unsent and size < budget:
            mail = unsent.popleft()
            wire = to_wire(mail)
            size += len(wire.data) + 100 if wire.data else 100
            serials.append(mail.serial)
            mails.append(wire)
        if serials:
            self._last = serials[-1]
        if unsent and self.peer is not None:
            self.peer.wants_to_send(self)
        self.set_capacity()
        return self._parcel(after, serials, mails), size

    def _after(self) -> int:
        return self._last if self.box and self.box[0].serial <= self._last else 0

    def _parcel(self, after: int, serials: list[int], mails: list[Wire]) -> Parcel:
        to = self.name if type(self.name) is str else AID.of(self.name).to_data()
        unhandled = self._unhandled[-1].serial if self._unhandled else 0
        courier = self.courier
        return Parcel(to, courier.origin, courier.stream, after, serials, mails, unhandled)

    def acknowledged(self, ack: Ack) -> None:
        if ack.verdict == GAP:
            self.reroute()
        elif ack.verdict == NOT_HERE:  # it is moving, or its node is starting
            if self._misses >= 0:
                delay = min(0.005 * 2**self._misses, 1.0)
                self.courier.later(delay, self._retry, min(self._misses + 1, 8))
                self._misses = -1
        elif ack.verdict == LOST:
            if self._unhandled and self._unhandled[0].serial <= ack.upto:
                self._lose()
                self.reroute()
        elif ack.verdict == GONE:
            self._lose()
            self._settle(ack.upto, Reason(code="unknown-agent", text=ack.reason))
        else:
            self._credit, self._ticks, self._misses = ack.credit, 0, 0
            if ack.unhandled != () or self._unhandled:
                self._note_unhandled(ack)
            self._settle(ack.upto, None)

    def _note_unhandled(self, ack: Ack) -> None:
        taken = takewhile(lambda mail: mail.serial <= ack.upto, self.box)
        self._unhandled += filter(one_way, taken)
        del self._unhandled[:-_UNHANDLED]
        if ack.unhandled is not None:
            ids = set(ack.unhandled)
            self._unhandled = [m for m in self._unhandled if m.serial > ack.upto or m.id in ids]

    def _lose(self) -> None:
        mails, self._unhandled = self._unhandled, []
        text = f"{self.name} was lost with its node, and may or may not have handled this"
        for mail in mails:
            self.router.bounce(mail, Reason(code="node-lost", text=text))

    def _retry(self, misses: int) -> None:
        if self._misses < 0:
            self._misses = misses
            self.reroute()

    def _settle(self, upto: int, fault: Reason | None) -> None:
        """Let go of the mails up to a serial: they have arrived, or never will."""
        box, unsent = self.box, self._unsent
        while unsent and unsent[0].serial <= upto:
            unsent.popleft()
        while box and box[0].serial <= upto:
            mail = box.popleft()
            if fault is not None:
                self.router.bounce(mail, fault)
        if self._stored:
            self._unstore(upto)
        while self._taken and self._taken[0][0] <= upto:
            self._taken.popleft()[1]()
        self.set_capacity()

    def tick(self) -> None:
        """Ask after mail that has had no answer, and store it. An idle channel closes."""
        self._ticks += 1
        if self._unhandled and self.peer is not None and self.peer.online:
            self.peer.relay(self._parcel(self._after(), [], []))
        if not (self.box or self.blocked):
            if self._ticks > _IDLE_TICKS and not self._unhandled:
                self.close()
        elif self._ticks > 1:
            self.store()
            if self.peer is not None and self.peer.online:
                self.peer.wants_to_send(self)

    # Storage

    def store(self) -> None:
        """Keep what no durable sender keeps. Answers are of no use after a restart."""
        journal = self.courier.node.journal
        if journal is None:
            return
        newest, fresh = next(reversed(self._stored), 0), []
        for mail in reversed(self.box):
            if mail.serial <= newest:
                break
            if mail.stamp is None and mail.re is None and not mail.to.startswith("node:"):
                fresh.append(mail)
        for mail in reversed(fresh):
            self._stored[mail.serial] = None
            journal.change(POST + self.name).tables["mail"][mail.serial] = to_wire(mail)

    def _unstore(self, upto: int) -> None:
        journal = self.courier.node.journal
        assert journal is not None
        done = list(takewhile(lambda serial: serial <= upto, self._stored))
        for serial in done:
            del self._stored[serial]
        if not self._stored:
            journal.reset(POST + self.name).scrub = False
        elif done:
            journal.change(POST + self.name, sync=False).tables["mail"].update(dict.fromkeys(done))

    # Ending

    def hand_over(self, endpoint: Endpoint) -> None:
        """The name has come to this node, so deliver here what it has not had elsewhere."""
        courier, mails = self.courier, list(self.box)
        self.box.clear()
        stream = stream_of(courier.origin, courier.stream)
        if self._unhandled and (endpoint.marks or {}).get(stream, 0) < self._unhandled[-1].serial:
            self._lose()  # this is a stand-in, not the agent on the move
        for mail in mails:
            if advance(endpoint, stream, mail.serial):
                self.router.deliver(mail)
        for _, callback in self._taken:
            endpoint.when_taken(callback)
        if self._stored:
            self._unstore(max(self._stored))
        self.close()

    def give_up(self, reason: Reason) -> None:
        """At shutdown: store what can be stored, and make dead letters of the rest."""
        self.store()
        for mail in self.box:
            if mail.stamp is None and mail.serial not in self._stored and ":" not in mail.to:
                self.router.discard(mail, reason)
                self.courier.lost += 1

    def close(self) -> None:
        if self.peer is not None:
            self.peer.forget(self)
        self.courier.channels.pop(self.name, None)
        if self.router.routes.get(self.name) is self:
            del self.router.routes[self.name]
        self.release_blocked()

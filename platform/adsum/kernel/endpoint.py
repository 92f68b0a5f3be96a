"""Anything that mail can be addressed to."""

from collections import deque
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from adsum.kernel.mail import Mail
from adsum.kernel.scope import Scope

if TYPE_CHECKING:
    from adsum.kernel.exchange import Exchange
    from adsum.kernel.keeper import Keeper
    from adsum.kernel.router import Router

MAILBOX_SIZE = 1000

Stream = bytes


@lru_cache(maxsize=4096)
def stream_of(sender: str, number: int) -> Stream:
    """Stands for one life of an agent or a node. No other can forge it, and it reveals no name."""
    return blake2b(f"{number} {sender}".encode(), digest_size=12).digest()


class Endpoint(Scope):
    """A name with a bounded queue: an agent, a client, or the way to one that is elsewhere.

    A subclass takes mail out of `box`, and calls `admit` when it has.
    """

    __slots__ = ("blocked", "box", "capacity", "marks", "router")

    keeper: object = "elsewhere"
    """What keeps its mail. With `None`, mail behind other mail needs only to be queued."""

    local = True
    """Whether the asks of this name are waiting in this process."""

    def __init__(self, router: Router, name: str, capacity: int = MAILBOX_SIZE) -> None:
        Scope.__init__(self, name)
        self.router = router
        self.box: deque[Any] = deque()
        self.capacity = capacity
        self.blocked: deque[Callable[[], None]] | None = None
        self.marks: dict[Stream, int] | None = None
        """The last position seen in each stream of numbered mail."""

    def push(self, mail: Mail) -> None:
        """Take the mail, room or not."""
        raise NotImplementedError

    def probe(self, mail: Mail) -> None:
        """End the stream that a remote reader asks after, if it has been forgotten here."""

    def cancel(self, mail: Mail) -> bool:
        """Act on a `cancel` ahead of the queue. If this is false, it is pushed like other mail."""
        return False

    @property
    def durable(self) -> bool:
        return False

    @property
    def public(self) -> bool:
        """Whether any participant may learn this name."""
        return False

    @property
    def fenced(self) -> bool:
        return False

    @property
    def gone_until_restart(self) -> bool:
        return False

    def when_taken(self, callback: Callable[[], None]) -> None:
        """Call back once all that was pushed so far is as safe as its receiver can make it."""
        callback()

    def when_safe(self, callback: Callable[[], None]) -> None:
        """As `when_taken`, but an agent here that stores nothing must have handled the mail."""
        self.when_taken(callback)

    def save_mark(self, stream: Stream, position: int | None) -> None:
        """Remember an entry of `marks` for as long as the mail that it stands for."""

    def hand_over(self, endpoint: Endpoint) -> None:
        """Another endpoint has taken this one's name."""

    def when_room(self, callback: Callable[[], None]) -> None:
        """Call back, after those who came first, once the queue is below its capacity."""
        if self.blocked is None:
            self.blocked = deque()
        self.blocked.append(callback)
        self.admit()

    def admit(self) -> None:
        blocked = self.blocked
        while blocked and len(self.box) < self.capacity:
            blocked.popleft()()

    def release_blocked(self) -> None:
        """Let waiting senders look the name up again, now that this endpoint has lost it."""
        blocked, self.blocked = self.blocked, None
        for callback in blocked or ():
            callback()


class Port(Endpoint):
    """An endpoint that also sends: an agent or a client."""

    keeper: Keeper | None

    __slots__ = ("deferred", "exchanges", "guest", "keeper")

    def __init__(self, router: Router, name: str, capacity: int = MAILBOX_SIZE) -> None:
        Endpoint.__init__(self, router, name, capacity)
        self.guest = False
        self.deferred: dict[int, Mail] | None = None
        """The asks whose answers it has put off."""
        self.keeper = None
        self.exchanges: set[Exchange] | None = None

    def close_exchanges(self) -> None:
        for exchange in list(self.exchanges or ()):
            exchange.cancel_exchange()

    def replays_after_stop(self) -> bool:
        """Whether an ask that is interrupted now will be made again, and so must go on."""
        return False

"""Senders that wait, for room or for an answer, and the one timer that ends their waiting."""

import asyncio
import heapq
import logging
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from adsum.acl.content import ContentError, read_reply
from adsum.kernel.endpoint import Endpoint
from adsum.kernel.errors import ERRORS, AskError, Failed, NoReply
from adsum.kernel.mail import Mail, Packed, Raw, unpack
from adsum.kernel.scheduler import Waiter
from adsum.kernel.scope import OUTSIDE, Scope
from adsum_ontologies.common import Progress, Reason

if TYPE_CHECKING:
    from adsum.kernel.router import Router

log = logging.getLogger("adsum")

TIMEOUT = 30.0

STREAMS = ("subscribe", "request-whenever", "proxy")
"""The acts that get any number of answers."""

OnProgress = Callable[[Progress], None]


class Pending(Waiter):
    """A mail whose sender is waiting. This base waits only until there is room for it."""

    __slots__ = ("deadline", "mail", "parked", "post", "router", "scope", "timed", "timeout")

    post: Callable[[Mail], None]

    def __init__(self, router: Router, mail: Mail, timeout: float, scope: Scope) -> None:
        Waiter.__init__(self, router.scheduler)
        self.router = router
        self.mail = mail
        self.scope = scope
        self.timeout = timeout
        try:
            self.deadline = deadline = router.time() + timeout
        except TypeError:
            raise TypeError(f"timeout must be a number of seconds, not {timeout!r}") from None
        self.parked = self.timed = False
        deadlines = router.deadlines
        deadlines.pending[mail.id] = self
        if deadline < deadlines.next:
            deadlines.arm(deadline)

    def wait_on(self, target: Endpoint) -> None:
        """Note that the sender's scope waits for `target`, unless that closes a cycle."""
        scope = self.scope
        if scope is OUTSIDE:
            return
        if (target.waits or target is scope) and (cycle := scope.cycle_through(target)):
            text = f"each waits for the next, so none can go on: {' -> '.join(cycle)}"
            raise self.router.reject(self.mail, Reason(code="deadlock", text=text))
        self.on = target
        if scope.waits is None:
            scope.waits = set()
        scope.waits.add(self)

    def park(self, target: Endpoint, post: Callable[[Mail], None]) -> None:
        """Have `post` called with the mail when `target` has room."""
        self.parked, self.post = True, post
        target.when_room(self._admit)

    def _admit(self) -> None:
        if self.parked and not self.done:
            self.parked = False
            self.post(self.mail)
            self.admitted()

    def admitted(self) -> None:
        self.wake()

    def deliver(self, reply: Mail) -> None:
        """Take an answer."""

    def expire(self) -> None:
        to, seconds = self.mail.to, f"{self.timeout:g} s"
        if self.parked:
            reason = Reason(code="mailbox-full", text=f"its mailbox stayed full for {seconds}")
            self.fail(self.router.reject(self.mail, reason))
        else:
            text = f"no reply within {seconds}; the outcome is unknown"
            self.fail(NoReply(to, Reason(code="timeout", text=text)))

    def fail(self, error: AskError) -> None:
        self.wake(error)

    def close(self) -> None:
        self.router.deadlines.pending.pop(self.mail.id, None)
        if self.scope.waits:
            self.scope.waits.discard(self)

    def abandon(self) -> None:
        """Tell the receiver to stop, and ignore what it says until it has."""
        self.close()
        if not self.parked:
            router, mail = self.router, self.mail
            Abandoned(router, mail, TIMEOUT, OUTSIDE)
            cancel = router.new_mail("cancel", mail.sender, mail.to, None)
            cancel.re, cancel.guest = mail.id, mail.guest
            if mail.header:
                cancel.header = mail.header.replace(performative="cancel", in_reply_to=None)
            router.post(cancel)


class Abandoned(Pending):
    __slots__ = ()

    def deliver(self, reply: Mail) -> None:
        if reply.act != "agree" and (self.mail.act not in STREAMS or reply.act in ERRORS):
            self.close()

    def expire(self) -> None:
        self.close()


class Ask(Pending):
    """Waits for the one answer to a question. Each `agree` renews the deadline."""

    __slots__ = ("on_progress", "reply")

    on_progress: OnProgress | None
    reply: Mail

    def admitted(self) -> None:
        """Go on waiting."""

    def deliver(self, reply: Mail) -> None:
        if reply.act != "agree":
            self.reply = reply
            self.wake()
            return
        self.deadline = self.router.time() + self.timeout
        if self.on_progress is not None:
            try:
                self.on_progress(read(reply, Progress) or Progress())
            except Exception:
                log.exception("%s: on_progress raised", self.mail.sender)


def read(reply: Mail, expected: Any, near: type | None = None, asked: Any = None) -> Any:
    """The value that an answer carries. `asked` is the content of the question."""
    content = reply.content
    try:
        if type(content) is Packed:
            return unpack(content, expected, near)
        if type(content) is not Raw:
            return content
        if isinstance(content.data, bytes):
            return content.data
        language = reply.header.language if reply.header else None
        question = asked.data if type(asked) is Raw else asked
        question = question if isinstance(question, str) else None
        return read_reply(reply.act, content.data, language, expected, question=question)
    except ContentError as error:
        text = f"its answer could not be read: {error.reason}"
        raise Failed(reply.sender, Reason(code="unreadable-reply", text=text)) from None


def error_in(reply: Mail, asked: str) -> AskError:
    """The exception for an answer that says no."""
    reason = read(reply, Reason)
    if not isinstance(reason, Reason):
        reason = Reason(code=reply.act, text="" if reason is None else str(reason))
    if reply.header and (text := reply.header.user_defined.get("reason")):
        reason = reason.model_copy(update={"text": text})
    return ERRORS[reply.act](asked, reason)


class Deadlines:
    """Every `Pending` by the id of its mail, under a single timer.

    Most waits end long before their deadline, so one enters the heap only if the timer finds
    it still waiting.
    """

    _EARLY = 0.001  # uvloop's timers count whole milliseconds

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.pending: dict[int, Pending] = {}
        self.next = math.inf
        self._loop = loop
        self._heap: list[tuple[float, int]] = []
        self._timer: asyncio.TimerHandle | None = None

    def arm(self, deadline: float) -> None:
        self.close()
        self.next = deadline
        self._timer = self._loop.call_at(deadline, self._fire)

    def move(self, pending: Pending, deadline: float) -> None:
        pending.deadline = deadline
        heapq.heappush(self._heap, (deadline, pending.mail.id))
        if deadline < self.next:
            self.arm(deadline)

    def _fire(self) -> None:
        heap, due = self._heap, self._loop.time() + self._EARLY
        self.next = math.inf
        for newcomer in reversed(self.pending.values()):
            if newcomer.timed:
                break
            newcomer.timed = True
            if newcomer.deadline < math.inf:
                heapq.heappush(heap, (newcomer.deadline, newcomer.mail.id))
        while heap and (heap[0][0] <= due or heap[0][1] not in self.pending):
            pending = self.pending.get(heapq.heappop(heap)[1])
            if pending is None:
                continue
            if pending.deadline <= due:
                pending.expire()
            elif pending.deadline < math.inf:
                heapq.heappush(heap, (pending.deadline, pending.mail.id))
        if heap and heap[0][0] < self.next:
            self.arm(heap[0][0])

    def close(self) -> None:
        if self._timer is not None:
            self._timer.cancel()

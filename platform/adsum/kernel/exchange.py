"""A question with any number of answers: the building block of the interaction protocols."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any, Self

from adsum.acl import Message
from adsum.kernel.asking import Pending, error_in, read
from adsum.kernel.endpoint import MAILBOX_SIZE, Port
from adsum.kernel.errors import ERRORS, AskError, Failed
from adsum.kernel.mail import Mail
from adsum.kernel.scheduler import Waiter
from adsum.kernel.scope import SCOPE
from adsum_ontologies.common import Reason

BACKLOG = 10 * MAILBOX_SIZE
"""Unread answers at which an exchange fails. A sender in this process waits long before that."""


@dataclass(frozen=True)
class Answer:
    """One answer in an exchange."""

    _mail: Mail
    _exchange: Exchange

    @property
    def act(self) -> str:
        return self._mail.act

    @property
    def arrival(self) -> int:
        """Orders the answers of all exchanges by when they came."""
        return self._mail.serial

    @property
    def empty(self) -> bool:
        """Whether it says no more than "done"."""
        header = self._mail.header
        return self._mail.content is None or bool(header and "last" in header.user_defined)

    @property
    def message(self) -> Message:
        return self._exchange.router.message_of(self._mail)

    def value(self, expected: Any = Any) -> Any:
        """Its content, read as `expected`. An answer that says no raises its `AskError`."""
        if self.act in ERRORS:
            raise error_in(self._mail, self._exchange.mail.to)
        return read(self._mail, expected, self._exchange.near, self._exchange.mail.content)


class Exchange(Pending):
    """Queues the answers to one message. Leaving `with` cancels it unless it is finished."""

    __slots__ = ("_answers", "_failure", "_port", "_reader", "_writer", "near")

    def __init__(self, port: Port, mail: Mail, timeout: float, near: type) -> None:
        super().__init__(port.router, mail, timeout, SCOPE.get())
        self.near = near
        self._port = port
        self._answers: deque[Mail] = deque()
        self._failure: AskError | None = None
        self._reader: Waiter | None = None
        self._writer: Waiter | None = None
        if port.exchanges is None:
            port.exchanges = set()
        port.exchanges.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel_exchange()

    async def next(self) -> Answer:
        """The next answer. Raises `NoReply` once the deadline has passed."""
        while not self._answers:
            if self._failure is not None:
                raise self._failure
            self._reader = Waiter(self.scheduler)
            await self._reader
        if self._writer is not None:
            self._writer.wake()
        return Answer(self._answers.popleft(), self)

    async def outcome(self) -> Answer:
        """The first answer that is not an `agree`, which finishes the exchange."""
        while (answer := await self.next()).act == "agree":
            pass
        self.finish()
        return answer

    def renew(self, seconds: float) -> None:
        """Set the deadline afresh."""
        self.timeout = seconds
        self.router.deadlines.move(self, self.router.time() + seconds)

    def keep_open(self) -> None:
        """Wait without a deadline from now on."""
        self.deadline = math.inf
        self.on = None

    def finish(self) -> None:
        """Expect no more answers."""
        self._end()
        self.close()

    def cancel_exchange(self) -> None:
        """Send `cancel`, unless the exchange is over."""
        if not self.done:
            self._end()
            self.abandon()

    async def room(self) -> None:
        """Lets an answering agent in this process keep to the reader's pace."""
        while len(self._answers) >= MAILBOX_SIZE and not self.done:
            self._writer = Waiter(self.scheduler)
            await self._writer

    def admitted(self) -> None:
        """Go on waiting."""

    def deliver(self, reply: Mail) -> None:
        if len(self._answers) >= BACKLOG:
            text = f"{BACKLOG:,} answers were not read, so the later ones are missing"
            self._failure = Failed(self.mail.to, Reason(code="gap", text=text))
            self.cancel_exchange()
            return
        reply.serial = self.router.next_id()
        self._answers.append(reply)
        if reply.act in ERRORS:
            self.finish()
        elif self._reader is not None:
            self._reader.wake()

    def fail(self, error: AskError) -> None:
        """Give up, and withdraw the question. A call for proposals stays open to be rejected."""
        self._failure = error
        if self.mail.act == "cfp":
            self.finish()
        else:
            self.cancel_exchange()

    def _end(self) -> None:
        self.done = True
        over = Reason(code="cancelled", text="the exchange is over")
        self._failure = self._failure or Failed(self.mail.to, over)
        if self._port.exchanges:
            self._port.exchanges.discard(self)
        for waiter in (self._reader, self._writer):
            if waiter is not None:
                waiter.wake()

"""One agent at run time: its mailbox, and the loop that takes one turn at a time."""

import asyncio
import logging
from collections.abc import Callable
from contextvars import ContextVar
from time import perf_counter
from typing import TYPE_CHECKING, Any

from adsum.kernel import dispatch
from adsum.kernel.blueprint import Blueprint, Handler
from adsum.kernel.endpoint import Port, Stream
from adsum.kernel.errors import Fail
from adsum.kernel.jobs import FAULTS, Jobs, Loan, was_cancelled
from adsum.kernel.keeper import Keeper
from adsum.kernel.lifecycle import Life
from adsum.kernel.mail import Mail, Packed
from adsum.kernel.scheduler import Waiter
from adsum.kernel.scope import SCOPE, Scope
from adsum.kernel.watchers import Condition, Watch, Watchers
from adsum_ontologies.common import Reason

if TYPE_CHECKING:
    from adsum.kernel.agent import BaseAgent
    from adsum.kernel.node import Node

log = logging.getLogger("adsum")

_TURN: ContextVar[int] = ContextVar("adsum.turn", default=-1)
"""Tells a task that an earlier turn left running from one that belongs to the present turn."""

_NO_HANDLERS: dict[type | None, Handler] = {}
CANCELLED = Reason(code="cancelled", text="cancelled by its sender")


class Cell(Port):
    """An idle cell has no task. Its loop starts with its first mail, and then stays parked."""

    __slots__ = (
        "_cancelling",
        "_jobs",
        "_parked",
        "_token",
        "agent",
        "blueprint",
        "error",
        "errors",
        "failed",
        "holder",
        "kind",
        "life",
        "node",
        "notes",
        "running",
        "settings",
        "stop_reason",
        "task",
        "turns",
        "watchers",
    )

    agent: BaseAgent[Any]

    def __init__(
        self, node: Node, name: str, blueprint: Blueprint, capacity: int, settings: dict[str, Any]
    ) -> None:
        Port.__init__(self, node.router, name, capacity)
        self.node = node
        self.blueprint = blueprint
        self.settings = settings
        self.life = Life.UNKNOWN
        self.running = self._cancelling = False
        self.failed = ""
        """`failed`, `dormant` or `stopped`, for an agent that cannot run."""
        self.kind = blueprint.wire_name
        self.stop_reason: str | None = "new"
        """Why the agent is not started; `None` between its start hooks and its stop hooks."""
        self.holder: Scope | None = None
        """Who has the turn: the cell itself for a mail, or one of its jobs."""
        self.task: asyncio.Task[None] | None = None
        self.turns = self.errors = 0
        self.error: str | None = None
        self.notes: dict[str, Any] | None = None
        """The platform's own facts about the agent, which are saved and moved with it."""
        self.watchers: Watchers | None = None
        self._parked: Waiter | None = None
        self._token: int | None = None
        self._jobs: Jobs | None = None

    @property
    def jobs(self) -> Jobs:
        if self._jobs is None:
            self._jobs = Jobs(self)
        return self._jobs

    @property
    def quiet(self) -> bool:
        """Whether nothing runs, or has ever run, that would have to be stopped."""
        return self.task is None and self._jobs is None and not self.blueprint.marked

    def in_turn(self) -> bool:
        holder = self.holder
        if holder is not SCOPE.get():
            return False
        return holder is not self or self._token is None or _TURN.get() == self._token

    @property
    def busy(self) -> bool:
        return self.holder is not None

    @property
    def public(self) -> bool:
        return not type(self.agent).unlisted

    def replays_after_stop(self) -> bool:
        return self.stop_reason in ("shutdown", "restart", "move", "fenced") and self.durable

    @property
    def durable(self) -> bool:
        return self.keeper is not None and self.keeper.durable

    @property
    def fenced(self) -> bool:
        return self.keeper is not None and self.keeper.fenced

    @property
    def gone_until_restart(self) -> bool:
        return self.failed == "stopped" and not self.durable

    def when_taken(self, callback: Callable[[], None]) -> None:
        if self.keeper is None:
            callback()
        else:
            self.keeper.when_stored(callback)

    def when_safe(self, callback: Callable[[], None]) -> None:
        if self.durable or not self.box:
            self.when_taken(callback)
        else:
            marker = Loan(self.router.scheduler)
            marker.reached = callback
            self.box.append(marker)

    def clear_box(self) -> None:
        """Empty the mailbox of an agent whose mail has gone elsewhere."""
        markers = [item for item in self.box if type(item) is Loan and item.on is None]
        self.box.clear()
        for marker in markers:
            marker.grant()

    def save_mark(self, stream: Stream, position: int | None) -> None:
        if self.keeper is not None:
            self.keeper.save_mark(stream, position)

    def at_commit(self, effect: Callable[[], object]) -> None:
        """Do something when the turn of an agent with state succeeds; for any other, now."""
        if self.keeper is not None and self.in_turn():
            self.keeper.on_commit.append(effect)
        else:
            effect()

    def keep(self) -> Keeper:
        """The keeper, which an agent without state gets when it first uses its store."""
        return self.keeper or self.node.keep(self, None)

    def note(self, key: str, value: Any) -> None:
        """Set a note, or remove it with `None`."""
        if self.notes is None:
            self.notes = {}
        if value is not None:
            self.notes[key] = value
        elif self.notes.pop(key, None) is None:
            return
        if self.keeper is not None:
            self.keeper.save_note(key, value)

    def open_mail(self) -> list[Mail]:
        """All that was accepted and is not yet dealt with, oldest first."""
        started = self._jobs.open_mail() if self._jobs else []
        current = [self.mail] if self.mail else []
        return [*started, *current, *(item for item in self.box if type(item) is Mail)]

    def _open_with_id(self, wanted: int | None) -> list[Mail]:
        """As `open_mail`, without a look at each of the streams, which have no bound."""
        started = self._jobs.with_id(wanted) if self._jobs else []
        if started and started[0].act == "subscribe":  # the box can hold a turn for each of them
            return started
        waiting = (self.mail, *self.box)
        return started + [item for item in waiting if type(item) is Mail and item.id == wanted]

    def report(self, scope: Scope, error: BaseException) -> None:
        self.errors += 1
        self.error = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
        log.error("%s: %s raised", self.name, scope.label, exc_info=error)
        if self.node.on_error is not None:
            self.node.on_error(self.name, error)

    # Mail in

    def push(self, mail: Mail) -> None:
        if self.failed and self._turns_away(mail):
            self.router.bounce(mail, self.failure())
            return
        if self.keeper is not None and not self.keeper.accept(mail):
            return
        self.box.append(mail)
        if self._parked is not None or self.task is None:
            self.rouse()

    def _turns_away(self, mail: Mail) -> bool:
        if self.failed == "stopped" and self.durable:  # an asker here would wait for the next run
            asker = self.router.routes.get(mail.sender)
            return mail.wants and asker is not None and asker.local
        return self.failed != "dormant" and not self.durable

    def failure(self) -> Reason:
        if self.failed == "stopped":
            return Reason(code="agent-ended", text=f"{self.name} has ended with its node")
        return Reason(code="agent-failed", text=f"{self.name} has failed: {self.error}")

    def rouse(self) -> None:
        """Have the loop look at the mailbox."""
        parked = self._parked
        if parked is not None:
            self._parked = None
            parked.wake()
        elif self.task is None and self.running and self.box:
            self.task = self.node.start_task(self._run(), self.name)

    def cancel(self, mail: Mail) -> bool:
        candidates = self.open_mail() if mail.re is None else self._open_with_id(mail.re)
        targets = [question for question in candidates if _cancels(mail, question)]
        if self._cancelling:
            targets = [question for question in targets if question is not self.mail]
        for question in targets:
            if question is self.mail:
                if self.task and self.task is not asyncio.current_task():
                    self._cancelling = True
                    self.task.cancel()
            elif not self.jobs.cancel(question):
                self.box.remove(question)
                self.admit()
                self.cancelled(self, question)
        if mail.re is not None:
            return True
        if not targets and "cancel" in self.blueprint.by_class:
            return False
        nothing = Reason(code="nothing-to-cancel", text="nothing is open in this conversation")
        act, value = ("inform", None) if targets else ("failure", nothing)
        self.router.post(self.router.answer(mail, act, value, self.name))
        return True

    def probe(self, mail: Mail) -> None:
        by_hand = any(h.act == "subscribe" and not h.streams for h in self.blueprint.handlers)
        if not by_hand and not self._open_with_id(mail.re):
            text = f"{self.name} has been started afresh, so updates are missing"
            gap = self.router.gap(mail, Reason(code="gap", text=text))
            self.when_taken(lambda: self.router.post(gap))

    def cancelled(self, scope: Scope, question: Mail) -> None:
        """Close a cancelled question. A raw `cancel` has an answer of its own instead."""
        if question.wants:
            dispatch.decline(self, scope, question, Fail(CANCELLED.text, code=CANCELLED.code))
        elif self.keeper is not None:
            self.keeper.save(question, [])

    # Turns

    async def _run(self) -> None:
        SCOPE.set(self)
        try:
            await self.watch(self._loop())
        finally:
            self.task = self._parked = None

    async def _loop(self) -> None:
        box, plain, agent = self.box, self.blueprint.plain, self.agent
        scheduler, time_slice = self.router.scheduler, self.router.scheduler.slice
        while True:
            while box and self.running and self.holder is None:
                mail = box.popleft()
                if self.blocked:
                    self.admit()
                if type(mail) is Loan:
                    mail.grant()
                    continue
                self.holder = self
                self.mail = mail
                self.cause = mail.id
                content = mail.content
                try:
                    handler = None
                    if self.keeper is None and mail.header is None:
                        handler = plain.get(mail.act, _NO_HANDLERS).get(type(content))
                        if handler is None and type(content) is Packed:
                            handler, content = dispatch.plain_call(
                                self.blueprint, mail.act, content
                            )
                    if handler is None:
                        await self._take(mail)
                    else:
                        self.label = handler.label
                        result = await handler.method(agent, content)
                        if result is not None or handler.answers:
                            dispatch.conclude(self, self, mail, handler, content, result)
                        if self.keeper is not None:
                            self.keeper.commit(mail)
                except FAULTS as error:
                    self._undo(mail, error)
                if self._cancelling:  # the handler finished in spite of it
                    self._forget_cancel()
                self.turns += 1
                if self.watchers:
                    self.watchers.tell()
                self.holder = self.mail = None
                if perf_counter() - self.since > time_slice:
                    self.check_blocking()
                    await asyncio.sleep(0)
            mail = content = result = self.answered = None  # an idle agent holds on to nothing
            self._parked = Waiter(scheduler)
            await self._parked

    async def _take(self, mail: Mail) -> None:
        """The long way through a turn: stored, encoded, concurrent or streaming."""
        self.asked = None
        if self.keeper is not None:
            self._token = self.turns
            _TURN.set(self.turns)
            check = self.keeper.before_turn(mail)
            if check is not None and not await check:
                return
        call = dispatch.resolve(self, mail)
        if call is not None:
            handler, content, _ = call
            if handler.concurrent or handler.streams:
                self.jobs.handle(mail, call)
                return
            self.label = handler.label
            values = (content,) if handler.plain else dispatch.arguments(self, mail, call)
            result = await handler.method(self.agent, *values)
            if result is not None or handler.answers:
                dispatch.conclude(self, self, mail, handler, content, result)
        if self.keeper is not None:
            self.keeper.commit(mail)
        if self.notes and mail.act.endswith("-proposal"):
            dispatch.close_proposal(self, mail)

    def _undo(self, mail: Mail, error: BaseException) -> None:
        if self.keeper is not None:
            self.keeper.rollback()
        withdrawn = self._cancelling
        self._forget_cancel()
        if self.stop_reason is not None or was_cancelled(self.task, error):
            self.box.appendleft(mail)
            self.holder = self.mail = None
            raise asyncio.CancelledError from error
        if withdrawn:
            self.cancelled(self, mail)
        else:
            dispatch.decline(self, self, mail, error)
        if mail.act.endswith("-proposal"):
            dispatch.close_proposal(self, mail)

    def _forget_cancel(self) -> None:
        if self._cancelling and self.task is not None:
            self.task.uncancel()
        self._cancelling = False

    # Waiting for a condition

    def when(self, condition: Condition) -> Waiter:
        """A waiter that wakes after the first turn that leaves `condition` true."""
        if self.watchers is None:
            self.watchers = Watchers()
        return Watch(self.router.scheduler, self.watchers, condition)


def _cancels(cancel: Mail, question: Mail) -> bool:
    if cancel.sender != question.sender:
        return False
    if cancel.re is not None:
        return cancel.re == question.id
    replied_to = cancel.header.in_reply_to if cancel.header else None
    if cancel.conversation is not None:
        return cancel.conversation == question.conversation
    return replied_to is not None and replied_to == question.reply_with

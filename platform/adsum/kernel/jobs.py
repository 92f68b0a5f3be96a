"""What an agent runs beside its turns: concurrent handlers, subscriptions and background tasks."""

import asyncio
import types
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Coroutine, Generator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from adsum.kernel import dispatch
from adsum.kernel.exchange import Exchange
from adsum.kernel.mail import Mail
from adsum.kernel.scheduler import Waiter
from adsum.kernel.scope import SCOPE, Scope

if TYPE_CHECKING:
    from adsum.kernel.cell import Cell

Work = Callable[[], Coroutine[Any, Any, Any]]

FAULTS = (Exception, SystemExit, asyncio.CancelledError)
"""What an agent's code can raise without harm to anything else."""


class Loan(Waiter):
    """A place in the mailbox, which a job holds while it waits for the agent's turn."""

    __slots__ = ("reached",)

    reached: Callable[[], None]

    def grant(self) -> None:
        if not self.done:
            self.reached()
            self.wake()


class Job(Scope):
    __slots__ = ("agreed", "cell", "hold", "seen", "stopped", "streams", "task", "withdrawn")

    def __init__(self, cell: Cell, label: str, mail: Mail | None = None) -> None:
        super().__init__(cell.name)
        self.cell = cell
        self.label = label
        self.mail = mail
        self.cause = mail.id if mail else 0
        self.task: asyncio.Task[Any] | None = None
        self.streams = self.withdrawn = self.agreed = False
        self.stopped = False
        """Whether its agent has halted, so that no turn will come however long it takes to end."""
        self.seen = changes(cell)
        self.hold: Waiter | None = None
        """What the cell waits for while this job has its turn."""

    @property
    def replayed(self) -> bool:
        return bool(self.cause) and not self.streams

    def seize(self) -> None:
        cell = self.cell
        cell.holder = self
        if cell.waits is None:
            cell.waits = set()
        self.hold = self.hold or Waiter(cell.router.scheduler, self)
        cell.waits.add(self.hold)

    async def take_turn(self) -> None:
        cell = self.cell
        if cycle := cell.waits and self.cycle_through(cell):
            raise RuntimeError(f"the turn can never come: {' -> '.join(cycle)}")
        loan = Loan(cell.router.scheduler, cell)
        loan.reached = self.seize
        self.waits = self.waits or set()
        self.waits.add(loan)
        cell.box.append(loan)
        cell.rouse()
        try:
            await loan
        except asyncio.CancelledError:
            if cell.holder is self:
                self.end_turn(keep=False)
            raise
        finally:
            self.waits.discard(loan)

    def end_turn(self, *, keep: bool) -> None:
        cell, keeper = self.cell, self.cell.keeper
        try:
            if keeper is not None and keep:
                keeper.commit(None)
        except BaseException:
            keep = False
            raise
        finally:
            if keeper is not None and not keep:
                keeper.rollback()
            cell.turns += not self.streams
            if cell.watchers:
                cell.watchers.tell()
            cell.holder = None
            if cell.waits and self.hold:
                cell.waits.discard(self.hold)
            self.hold = None
            if cell.box:
                cell.rouse()

    @asynccontextmanager
    async def turn(self, *, at_once: bool = False) -> AsyncIterator[None]:
        """Have the agent's turn for the length of the block; `at_once` if it is halted."""
        if at_once:
            self.seize()
        else:
            await self.take_turn()
        keep = False
        try:
            yield
            keep = True
        finally:
            self.end_turn(keep=keep)

    def agree(self) -> None:
        """Agree to a stream once, when its handler has had the chance to refuse."""
        if not self.agreed and self.mail is not None:
            self.agreed, router = True, self.cell.router
            router.post(router.answer(self.mail, "agree", None, self.name))

    @types.coroutine
    def in_turns(self, coroutine: Coroutine[Any, Any, None]) -> Generator[Any]:
        """Await `coroutine`, making a turn of each stretch between two of its awaits."""
        cell = self.cell
        error: BaseException | None = None
        while True:
            while cell.holder is not self and not (self.stopped or cell.jobs.stopping):
                try:
                    yield from self.take_turn().__await__()
                except asyncio.CancelledError as cancelled:
                    error = cancelled
            keep = True
            try:
                future = coroutine.send(None) if error is None else coroutine.throw(error)
            except StopIteration:
                return
            except BaseException as raised:
                keep = isinstance(raised, asyncio.CancelledError)
                raise
            finally:
                error = None
                if cell.holder is self:
                    self.end_turn(keep=keep)
            self.agree()
            if cell.keeper is not None and self.mail is not None:
                cell.keeper.survived(self.mail)
            if future is not None:
                try:
                    yield future
                except BaseException as thrown:
                    error = thrown


def was_cancelled(task: asyncio.Task[Any] | None, error: BaseException) -> bool:
    """Whether this is the task's own cancellation, rather than that of something it awaited."""
    return isinstance(error, asyncio.CancelledError) and task is not None and task.cancelling() > 0


def changes(cell: Cell) -> int:
    """Goes up with each turn that changes state or store; with each turn, if there is neither."""
    return cell.turns if cell.keeper is None else cell.keeper.version


@dataclass(frozen=True, slots=True)
class Changed:
    """The condition that a cell's count of changes has left `seen`."""

    cell: Cell
    seen: int

    def __call__(self) -> bool:
        return changes(self.cell) != self.seen


class Jobs:
    """The jobs of one cell."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.running: dict[Job, None] = {}
        self.stopping = False
        self._busy = Counter[str]()
        self._serving: dict[int | None, list[Job]] = {}
        """The running handlers by the id of their mail, which two can share."""
        self._backlog: dict[str, deque[tuple[Mail, dispatch.Call]]] = {}

    def open_mail(self) -> list[Mail]:
        return [job.mail for job in self.running if job.mail] + self._waiting()

    def with_id(self, wanted: int | None) -> list[Mail]:
        serving = [job.mail for job in self._serving.get(wanted, ()) if job.mail]
        return serving + [mail for mail in self._waiting() if mail.id == wanted]

    def _waiting(self) -> list[Mail]:
        return [mail for queue in self._backlog.values() for mail, _ in queue]

    def start(self, job: Job, work: Work) -> asyncio.Task[Any]:
        async def run() -> Any:
            SCOPE.set(job)
            return await job.watch(work())

        def ended(_: object) -> None:
            self.running.pop(job, None)
            job.task = None  # whose context holds the job

        self.running[job] = None
        job.task = self.cell.node.start_task(run(), f"{job.name}: {job.label}")
        job.task.add_done_callback(ended)
        return job.task

    def background(self, label: str, work: Work) -> asyncio.Task[Any]:
        """Run `work`, and restart the agent if it raises."""
        job = Job(self.cell, label)

        async def supervised() -> Any:
            try:
                return await work()
            except FAULTS as error:
                if was_cancelled(job.task, error):
                    raise
                self.cell.report(job, error)
                self.cell.node.supervisor.crashed(self.cell)

        return self.start(job, supervised)

    def handle(self, mail: Mail, call: dispatch.Call) -> None:
        """Run a handler beside the turns, once fewer than its limit are running."""
        cell, handler = self.cell, call[0]
        asker = cell.router.pending.get(mail.id)
        if handler.concurrent and self._busy[handler.label] >= handler.concurrent:
            self._backlog.setdefault(handler.label, deque()).append((mail, call))
            cell.capacity -= 1
            if asker is not None:
                asker.on = None
            return
        job = Job(cell, handler.label, mail)
        job.streams = handler.streams
        if asker is not None and not job.streams:
            asker.on = job
        self._busy[handler.label] += 1
        task = self.start(job, lambda: self._serve(job, mail, call))
        self._serving.setdefault(mail.id, []).append(job)
        task.add_done_callback(lambda _: self._served(job, mail))

    async def _serve(self, job: Job, mail: Mail, call: dispatch.Call) -> None:
        cell, (handler, content, _) = self.cell, call
        try:
            work = handler.method(cell.agent, *dispatch.arguments(cell, mail, call))
            if handler.streams:
                await job.in_turns(self._publish(job, mail, work))
            elif (result := await work) is not None or handler.answers:
                dispatch.conclude(cell, job, mail, handler, content, result)
            if cell.keeper is not None:
                cell.keeper.save(mail, [])
        except FAULTS as error:
            if job.stopped or job.withdrawn or was_cancelled(job.task, error):
                raise asyncio.CancelledError from error
            dispatch.decline(cell, job, mail, error)
        job.mail = None
        if mail.act.endswith("-proposal"):
            dispatch.close_proposal(cell, mail)

    def _served(self, job: Job, mail: Mail) -> None:
        cell = self.cell
        if others := [other for other in self._serving.pop(mail.id, ()) if other is not job]:
            self._serving[mail.id] = others
        self._busy[job.label] -= 1
        if job.mail is not None and job.withdrawn:
            cell.cancelled(job, job.mail)
            job.mail = None
        if (queue := self._backlog.get(job.label)) and not self.stopping:
            cell.capacity += 1
            self.handle(*queue.popleft())
            cell.admit()

    async def _publish(self, job: Job, mail: Mail, updates: Any) -> None:
        """Send each value that a generator yields, and then an empty `inform` for the end."""
        cell, router = self.cell, self.cell.router
        emit = router.post if cell.keeper is None else cell.keeper.send
        async with aclosing(updates):
            async for update in updates:
                if update is None:
                    raise TypeError(f"{job.label} yielded None")
                reader = router.find(mail.sender)
                if reader is None:
                    return
                job.agree()
                emit(router.answer(mail, "inform", update, cell.name))
                if isinstance(exchange := router.pending.get(mail.id), Exchange):
                    await exchange.room()
                elif len(reader.box) >= reader.capacity:
                    room = Waiter(router.scheduler)
                    reader.when_room(room.wake)
                    await room
                await asyncio.sleep(0)
        if job.answered is mail:
            return
        job.agree()
        last = router.answer(mail, "inform", None, cell.name)
        if last.header is not None:
            last.header = last.header.replace(user_defined={"last": "true"})
        emit(last)

    def cancel(self, question: Mail) -> bool:
        """Stop the job that serves a question. False if no job has it."""
        for job in self._serving.get(question.id, ()):
            if job.mail is question and job.task is not None:
                if not job.withdrawn:
                    job.withdrawn = True
                    job.task.cancel()
                return True
        for queue in self._backlog.values():
            for entry in queue:
                if entry[0] is question:
                    queue.remove(entry)
                    self.cell.capacity += 1
                    self.cell.cancelled(self.cell, question)
                    return True
        return False

    def answering(self) -> list[asyncio.Task[Any]]:
        """The tasks of concurrent handlers, which end by themselves."""
        return [job.task for job in self.running if job.task and job.mail and not job.streams]

    async def stop(self, within: float) -> None:
        """Cancel every job, and put the mail that they leave open back in the mailbox."""
        self.stopping = True
        jobs = list(self.running)
        tasks = [job.task for job in jobs if job.task]
        for job in jobs:
            job.stopped = True
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=within)
        waiting = self._waiting()
        unfinished = [job.mail for job in jobs if job.mail and not job.withdrawn]
        self.cell.capacity += len(waiting)
        self.cell.box.extendleft(reversed(unfinished + waiting))
        self._backlog.clear()
        self.running.clear()
        self._serving.clear()
        self.stopping = False

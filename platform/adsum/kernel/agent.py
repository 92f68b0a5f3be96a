"""What an agent can do with its own turns, state and life."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, ClassVar

from adsum.acl import Message
from adsum.kernel import routines
from adsum.kernel.compute import compute
from adsum.kernel.endpoint import MAILBOX_SIZE
from adsum.kernel.jobs import Changed, Job, changes
from adsum.kernel.lifecycle import Life
from adsum.kernel.scope import SCOPE, Scope
from adsum.kernel.speaker import Speaker
from adsum.kernel.store import Store
from adsum_ontologies.common import Progress

if TYPE_CHECKING:
    from adsum.kernel.cell import Cell


_DEFERRED = 10_000


class BaseAgent[S = Any](Speaker):
    _port: Cell

    mailbox_size: ClassVar[int] = MAILBOX_SIZE
    """How much mail may wait before senders have to."""

    unlisted: ClassVar[bool] = False
    """Whether the AMS lists these agents only to operators."""

    spawns: ClassVar[tuple[type[BaseAgent[Any]], ...]] = ()
    """Classes that are installed along with this one, so that their stored agents resume."""

    _refusals: ClassVar[frozenset[str]] = frozenset()
    """The faults in content that are answered with `refuse` rather than `not-understood`."""

    @property
    def state(self) -> S:
        """The model named in `Agent[Model]`. Outside a turn, a read-only copy of the last saved."""
        keeper = self._port.keeper
        if keeper is None or self._port.blueprint.state is None:
            raise AttributeError(f"{type(self).__name__} has no state; declare it as Agent[Model]")
        return keeper.state  # type: ignore[no-any-return]

    @state.setter
    def state(self, state: S) -> None:
        if self._port.blueprint.state is None:
            raise AttributeError(f"{type(self).__name__} has no state; declare it as Agent[Model]")
        self._port.keep().state = state

    @property
    def store(self) -> Store:
        """A mapping for what is large or ever-growing. It is saved and undone like state."""
        return self._port.keep().store

    @property
    def node_name(self) -> str:
        """The node that this agent is on."""
        return self._port.node.name

    @property
    def stop_reason(self) -> str | None:
        """In a stop hook: `quit`, `destroy`, `shutdown`, `restart` or `move`."""
        return self._port.stop_reason

    @property
    def sender_is_operator(self) -> bool:
        """Whether the message being handled comes from the operator or one of their agents."""
        mail = SCOPE.get().mail
        return mail is not None and not mail.guest

    @classmethod
    def upgrade(cls, saved: dict[str, Any]) -> Any:
        """Turn saved state that no longer fits the model into data that does."""
        raise NotImplementedError

    def _take_up_notes(self) -> None:
        """Go on with what the cell's notes say was under way."""

    # Answering

    async def agree(self) -> None:
        """Tell the asker that the work has begun, which renews its deadline."""
        self._agree(SCOPE.get(), None)

    async def progress(self, done: float, total: float | None = None, note: str = "") -> None:
        """Tell the asker how far the work has come, which renews its deadline."""
        self._agree(SCOPE.get(), Progress(done=done, total=total, note=note))

    def _agree(self, scope: Scope, progress: Progress | None) -> None:
        mail, router = scope.mail, self._port.router
        if mail is not None and (mail.wants or mail.act.startswith(("request", "query"))):
            router.post(router.answer(mail, "agree", progress, self._port.name))

    def defer(self) -> Message:
        """Put off the answer. Later, `send` a `reply` to the message that this returns."""
        scope, router = SCOPE.get(), self._port.router
        if scope.mail is None:
            raise RuntimeError("only a handler has an answer to defer")
        scope.answered = scope.mail
        if (asker := router.pending.get(scope.mail.id)) is not None:
            asker.on = None
        if scope.mail.wants:
            deferred = self._port.deferred = self._port.deferred or {}
            deferred[scope.mail.id] = scope.mail
            if len(deferred) > _DEFERRED:
                del deferred[next(iter(deferred))]
        return router.message_of(scope.mail)

    async def compute[T](self, function: Callable[..., T], /, *arguments: Any, **named: Any) -> T:
        """Call a function on a thread, so that other agents go on meanwhile.

        The asker gets `agree`. If the function has a parameter `progress`, it is given
        `progress(done, total)`, which reports to the asker and raises once the request is
        cancelled. Any other function is interrupted at its next line of Python.
        """
        scope = SCOPE.get()
        self._agree(scope, None)
        async with self._port.node.computing:
            return await compute(lambda made: self._agree(scope, made), function, arguments, named)

    # Beside the turns

    def background[T](self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run a coroutine beside the turns until the agent stops. If it raises, that is a crash."""
        task = self._port.jobs.background(getattr(work, "__qualname__", "task"), lambda: work)
        task.add_done_callback(lambda _: work.close())
        return task

    def after(
        self, seconds: float, function: Callable[..., Any], /, *arguments: Any
    ) -> asyncio.Task[None]:
        """Call a function as a turn, later. `cancel()` the result to call it off."""

        async def timer() -> None:
            await asyncio.sleep(seconds)
            await routines.take(self._port, function, *arguments)

        cell = self._port
        task = cell.jobs.background(getattr(function, "__qualname__", "timer"), timer)
        if cell.keeper is not None and cell.in_turn():
            cell.keeper.on_rollback.append(task.cancel)
        return task

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Take a turn from a concurrent handler or a background task, to write state."""
        cell, scope = self._port, SCOPE.get()
        if cell.in_turn():
            yield
            return
        job = scope if isinstance(scope, Job) and scope.cell is cell else Job(cell, "turn")
        token = SCOPE.set(job)
        try:
            async with job.turn():
                yield
        finally:
            SCOPE.reset(token)

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait until a condition holds. It is checked now and after each turn."""
        await self._until(lambda: bool(condition()))

    async def _until(self, condition: Callable[[], bool]) -> None:
        if condition():
            return
        if self._port.in_turn() and not getattr(SCOPE.get(), "streams", False):
            raise RuntimeError("nothing can change while this turn waits; use a background task")
        await self._port.when(condition)

    async def changed(self) -> None:
        """Wait until state or store differ from when this task last called it, or began.

        For an agent that has neither, any turn counts as a change.
        """
        cell, job = self._port, SCOPE.get()
        seen = job.seen if isinstance(job, Job) else changes(cell)
        await self._until(Changed(cell, seen))
        if isinstance(job, Job):
            job.seen = changes(cell)

    def scrub(self) -> None:
        """After this turn, wipe deleted values and handled mail from the files that held them."""
        self._port.at_commit(self._port.keep().scrub)

    # The agent's own life. Each takes effect when the present turn ends.

    async def wait(self, seconds: float | None = None) -> None:
        """Hold mail until the AMS wakes this agent up, or `seconds` have passed."""
        self._pause("wait", None if seconds is None else self._port.router.now() + seconds)

    async def suspend(self) -> None:
        """Hold mail until the AMS resumes this agent."""
        self._pause("suspend", None)

    def _pause(self, transition: str, until: float | None) -> None:
        cell = self._port

        def pause() -> None:
            if cell.life is Life.ACTIVE:
                cell.node.supervisor.pause(cell, transition, until)
            elif cell.life is not Life.SUSPENDED:  # it is starting, here or on another node
                cell.note("pause", [transition, until])

        cell.at_commit(pause)

    async def quit(self) -> None:
        """End. Mail that is still waiting goes back to its senders."""
        cell = self._port
        cell.at_commit(lambda: cell.node.supervisor.end(cell, "quit", cell.node.grace))

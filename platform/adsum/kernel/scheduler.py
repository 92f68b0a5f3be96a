"""Passes control between agents without a trip through the event loop for each message.

A round trip through asyncio futures costs two iterations of the loop, each with a system call.
A `Waiter` is a future whose task is resumed from the scheduler's own queue instead. Each agent
still runs in its own task and context, and the queue gives way to the loop after a time slice.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Generator
from contextvars import Context
from time import perf_counter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adsum.kernel.scope import Scope


class Scheduler:
    __slots__ = ("_context", "armed", "loop", "ready", "slice")

    def __init__(self, time_slice: float) -> None:
        self.loop = asyncio.get_running_loop()
        self.slice = time_slice
        self.ready: deque[Waiter] = deque()
        self.armed = False
        self._context = Context()

    def arm(self) -> None:
        self.armed = True
        self.loop.call_soon(self._drain, context=self._context)

    def give_way(self) -> Waiter:
        """Await this to let the tasks that are ready run first."""
        waiter = Waiter(self)
        self.ready.append(waiter)
        if not self.armed:
            self.arm()
        return waiter

    def _drain(self) -> None:
        ready = self.ready
        until = perf_counter() + self.slice
        try:
            while ready:
                waiter = ready.popleft()
                waiter.context.run(waiter.wakeup, waiter)
                if perf_counter() > until:
                    break
        finally:
            self.armed = False
            if ready:
                self.arm()


class Waiter:
    """A future that one task awaits, once. `on` is the scope that it waits for, if any."""

    __slots__ = (
        "_asyncio_future_blocking",
        "_loop",
        "context",
        "done",
        "error",
        "on",
        "scheduler",
        "wakeup",
    )

    context: Context

    def __init__(self, scheduler: Scheduler, on: Scope | None = None) -> None:
        self.scheduler = scheduler
        self._loop = scheduler.loop
        self.on = on
        self.done = False
        self.error: BaseException | None = None
        self.wakeup: Any = None

    def __await__(self) -> Generator[Waiter]:
        if not self.done:
            self._asyncio_future_blocking = True
            yield self
        if self.error is not None:
            try:
                raise self.error
            finally:
                self.error = self.wakeup = None  # both lead to the traceback, which leads here

    def wake(self, error: BaseException | None = None) -> None:
        """Let the task go on, or raise `error` in it. Only the first call counts."""
        if self.done:
            return
        self.done = True
        self.error = error
        if self.wakeup is not None:
            scheduler = self.scheduler
            scheduler.ready.append(self)
            if not scheduler.armed:
                scheduler.arm()

    # What asyncio.Task calls on the future that it is blocked on.

    def add_done_callback(self, wakeup: Callable[[Any], None], *, context: Context) -> None:
        if self.done:
            self._loop.call_soon(wakeup, self, context=context)
        else:
            self.wakeup = wakeup
            self.context = context

    def result(self) -> None:
        """Nothing: `__await__` raises the error."""

    def cancel(self, msg: object = None) -> bool:
        if self.done:
            return False
        self.wake(asyncio.CancelledError() if msg is None else asyncio.CancelledError(msg))
        return True


async def stop_task(task: asyncio.Future[Any], after: float = 0) -> None:
    """Cancel a task until it ends. Libraries that use `wait_for` can swallow one cancellation."""
    if after:
        await asyncio.wait([task], timeout=after)
    while task.cancel():
        await asyncio.wait([task], timeout=0.1)

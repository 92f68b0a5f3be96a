"""Running a search: plain or compiled, on threads, with progress and cancelling.

Every miner takes `progress(done, total)`, calls it several times a second from the calling thread,
and stops promptly when it raises or on Ctrl+C. `execute` does all of that:

    @kernel
    def work(control, data):
        while not stopped(control):
            task = claim(control)
            if task >= len(data):
                break
            ...
            advance(control, 1)

    def search(run: Run) -> Result:
        run.total = len(data)
        parts = run.parallel(lambda: run.kernel(work)(run.control, data))
        ...

    result = execute(search, size=len(data), progress=progress)

A loop in plain Python that must stay on the calling thread uses a `Ticker` instead.
"""

import os
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from adsum_miners.jit import (
    Array,
    atomic_add,
    atomic_load,
    compiled,
    is_in_use,
    is_stored,
    lean_kernel,
)

Progress = Callable[[float, float | None], None]

SMALL = 5_000  # inputs of up to this many item occurrences are first tried uncompiled
MODEST = 400_000  # and up to this many, where `jit.sparingly` and NumPy make that sensible
PATIENCE = 1.5  # seconds after which such a try gives way to compiled code
TICK = 0.1

# Cells of `Run.control`, a cache line apart.
_STOP, _NEXT, _DONE = 0, 8, 16

_warm: set[object] = set()  # the code of searches that have already run compiled


@lean_kernel
def stopped(control: Array) -> bool:
    """Whether the search should return now. Cheap enough to ask at every node."""
    return atomic_load(control, _STOP) != 0


@lean_kernel
def claim(control: Array) -> int:
    """The next task number, counting from 0 across the threads of one `Run.parallel`."""
    return atomic_add(control, _NEXT, 1)


@lean_kernel
def advance(control: Array, amount: int) -> None:
    """Add to the `done` that progress reports."""
    atomic_add(control, _DONE, amount)


def processors() -> int:
    """How many threads a compiled search uses: `ADSUM_THREADS`, or the usable cores."""
    if setting := os.environ.get("ADSUM_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError(f"ADSUM_THREADS must be a whole number above 0, not {setting!r}")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Stopped(Exception):
    """Unwinds a search that was told to stop."""


class _Task[T]:
    """A function running on a thread of its own."""

    def __init__(self, function: Callable[[], T]) -> None:
        self._value: T
        self._error: BaseException | None = None
        self.finished = threading.Event()
        threading.Thread(target=self._run, args=(function,), name="miner", daemon=True).start()

    def _run(self, function: Callable[[], T]) -> None:
        try:
            with np.errstate(over="ignore"):  # uncompiled hashes wrap around, as compiled ones do
                self._value = function()
        except BaseException as error:
            self._error = error
        self.finished.set()

    def result(self) -> T:
        self.finished.wait()
        if self._error:
            raise self._error
        return self._value


class Run:
    """What a search gets from `execute`. Set `total` to the `done` that it will reach, if known."""

    def __init__(self, *, compiled: bool) -> None:
        self.compiled = compiled
        self.threads = processors() if compiled else 1
        self.control: Array = np.zeros(24, np.int64)
        self.total: float | None = None
        self.kernels: set[Callable[..., object]] = set()

    def kernel[Function: Callable[..., Any]](self, function: Function) -> Function:
        """The kernel in the form that this run uses."""
        self.kernels.add(function)
        return compiled(function) if self.compiled else function

    def parallel[T](self, work: Callable[[], T], threads: int | None = None) -> list[T]:
        """Call `work` once on each thread. The calls share out tasks with `claim`."""

        def guarded() -> T | BaseException:
            try:
                return work()
            except BaseException as error:
                self.stop()
                return error

        self.check()
        self.control[_NEXT] = 0
        others = [_Task(guarded) for _ in range(min(threads or self.threads, self.threads) - 1)]
        outcomes = [guarded(), *(task.result() for task in others)]
        for outcome in outcomes:
            if isinstance(outcome, BaseException) and not isinstance(outcome, _Stopped):
                raise outcome
        self.check()
        return [outcome for outcome in outcomes if not isinstance(outcome, BaseException)]

    def advance(self, amount: int = 1) -> None:
        """Add to the `done` that progress reports, and `check`."""
        advance(self.control, amount)
        self.check()

    def check(self) -> None:
        """Leave the search if it was told to stop. Call it in Python loops and after kernels."""
        if self.control[_STOP]:
            raise _Stopped

    def stop(self) -> None:
        """Tell every thread to return."""
        self.control[_STOP] = 1


def _is_overdue(run: Run, seconds: float) -> bool:
    """Whether to give way to compiled code, which is almost at once if that is on disk."""
    if seconds > PATIENCE:
        return True
    kernels = list(run.kernels)
    return seconds > PATIENCE / 20 and bool(kernels) and all(map(is_stored, kernels))


def execute[T](
    search: Callable[[Run], T], *, size: int, progress: Progress | None = None, spare: bool = False
) -> T:
    """Run `search` on another thread while this one reports progress and watches for Ctrl+C.

    A search of a small input (`size`, in item occurrences or the like) runs uncompiled. If that
    turns out slow it is stopped and called again compiled, so it must not change its inputs. Once
    machine code is in use, small means a tenth as much. With `spare`, any size is tried uncompiled.
    """
    identity = getattr(search, "__code__", None)
    large = size > (SMALL // 10 if is_in_use() else SMALL)
    run = Run(compiled=(large and not spare) or identity in _warm)
    if progress:
        progress(0, None)
    started = time.monotonic()
    task = _Task(lambda: search(run))
    try:
        while not task.finished.wait(TICK):
            if progress:
                progress(int(run.control[_DONE]), run.total)
            if not run.compiled and _is_overdue(run, time.monotonic() - started):
                run.stop()
                task.finished.wait(TICK)
                run = Run(compiled=True)
                task = _Task(lambda run=run: search(run))  # type: ignore[misc]
    except BaseException:
        run.stop()
        task.finished.wait(0.5)  # a thread that is still compiling sees the flag afterwards
        raise
    result = task.result()
    if run.compiled and identity:
        _warm.add(identity)
    if progress and run.total:
        progress(run.total, run.total)
    return result


class Ticker:
    """Wraps `progress` for a Python loop: call it at every step, and it passes on ten a second."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self._due = 0.0

    def __call__(self, done: float, total: float | None = None) -> None:
        if self._progress and (now := time.monotonic()) >= self._due:
            self._due = now + TICK
            self._progress(done, total)

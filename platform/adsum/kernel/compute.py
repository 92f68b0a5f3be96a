"""Runs heavy work on a thread, with progress and cancellation."""

import asyncio
import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from time import monotonic
from typing import Any

from adsum_ontologies.annotations import signature
from adsum_ontologies.common import Progress

_REPORT_EVERY = 0.1


class Cancelled(BaseException):
    """Raised in a computing thread whose result is no longer wanted."""


class _Worker(Executor):
    """One daemon thread, so that work which will not stop cannot keep the process alive."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread: int | None = None
        self.stopped = False

    def submit[T](self, function: Callable[..., T], /, *arguments: Any, **named: Any) -> Future[T]:
        future: Future[T] = Future()

        def run() -> None:
            with suppress(Cancelled):
                try:
                    with self._lock:
                        self._thread = threading.get_ident()
                    if future.set_running_or_notify_cancel():
                        future.set_result(function(*arguments, **named))
                except (StopIteration, SystemExit) as error:  # which no future can carry
                    future.set_exception(RuntimeError(f"the computation raised {error!r}"))
                except Exception as error:
                    future.set_exception(error)
                finally:
                    with self._lock:
                        self._thread = None

        threading.Thread(target=run, name="adsum-compute", daemon=True).start()
        return future

    def interrupt(self) -> None:
        """Raise `Cancelled` in the thread at its next line of Python, as Ctrl+C would."""
        with self._lock:
            if self._thread is not None:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(self._thread), ctypes.py_object(Cancelled)
                )


def _takes_progress(function: Callable[..., Any]) -> bool:
    try:
        return "progress" in signature(function).parameters
    except ValueError:  # a built-in with no signature
        return False


async def compute[T](
    report: Callable[[Progress], None],
    function: Callable[..., T],
    arguments: tuple[Any, ...],
    named: dict[str, Any],
) -> T:
    loop, worker = asyncio.get_running_loop(), _Worker()
    due = 0.0

    def tell(made: Progress) -> None:
        if not worker.stopped:
            report(made)

    def progress(done: float, total: float | None = None, note: str = "") -> None:
        nonlocal due
        if worker.stopped:
            raise Cancelled
        if monotonic() >= due or done == total:
            due = monotonic() + _REPORT_EVERY
            loop.call_soon_threadsafe(tell, Progress(done=done, total=total, note=note))

    cooperates = "progress" not in named and _takes_progress(function)
    if cooperates:
        named = {**named, "progress": progress}
    try:
        return await loop.run_in_executor(worker, lambda: function(*arguments, **named))
    except asyncio.CancelledError:
        if not cooperates:
            worker.interrupt()
        raise
    finally:
        worker.stopped = True

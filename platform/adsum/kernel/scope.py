"""Whose code is running now, what it waits for, and whether it blocks the event loop."""

import gc
import logging
import types
from collections.abc import Coroutine, Generator
from contextvars import ContextVar
from time import perf_counter
from typing import Any

from adsum.kernel.mail import Mail
from adsum.kernel.scheduler import Waiter

log = logging.getLogger("adsum")

BLOCKING = 0.5
"""Seconds without an `await` after which a handler is named in a warning."""


class _Collections:
    """The garbage collector's last long pause, for which no handler is to blame."""

    def __init__(self) -> None:
        self._began = self._ended = self._length = 0.0

    def note(self, phase: str, info: object) -> None:
        now = perf_counter()
        if phase == "start":
            self._began = now
        elif now - self._began > BLOCKING / 10:
            self._ended, self._length = now, now - self._began

    def pause_since(self, start: float) -> float:
        return self._length if self._ended > start else 0.0


_collections = _Collections()
gc.callbacks.append(_collections.note)


class Scope:
    """One line of activity in an agent: its turns, a concurrent handler or a background task."""

    __slots__ = ("answered", "asked", "cause", "label", "mail", "name", "since", "waits")

    def __init__(self, name: str) -> None:
        self.name = name
        self.label = ""
        """The method that is running."""
        self.mail: Mail | None = None
        self.cause = 0
        self.answered: Mail | None = None
        """`mail`, once the handler has answered it or put the answer off."""
        self.asked: dict[object, int] | None = None
        """How often it has sent each kind of replayable mail, for this cause."""
        self.waits: set[Waiter] | None = None
        self.since = 0.0

    @property
    def busy(self) -> bool:
        """Whether what it waits for holds up anyone who waits for it."""
        return True

    @property
    def replayed(self) -> bool:
        """Whether a crash would have this run again with the same cause."""
        return bool(self.cause)

    def cycle_through(self, start: Scope) -> list[str] | None:
        """The agents on a chain of waits that leads from `start` back here, if there is one."""
        seen = {start}
        trails = [(start, [self.name, start.name])]
        while trails:
            scope, trail = trails.pop()
            if scope is self:
                return trail
            for waiter in (scope.waits or ()) if scope.busy else ():
                if not waiter.done and waiter.on is not None and waiter.on not in seen:
                    seen.add(waiter.on)
                    trails.append((waiter.on, [*trail, waiter.on.name]))
        return None

    def check_blocking(self) -> None:
        now = perf_counter()
        if (held := now - self.since - _collections.pause_since(self.since)) > BLOCKING:
            log.warning(
                "%s: %s held up every agent for %.1f s; await, or use `await self.compute(...)`",
                self.name,
                self.label,
                held,
            )
        self.since = now

    @types.coroutine
    def watch(self, coroutine: Coroutine[Any, Any, Any]) -> Generator[Any, None, Any]:
        """Await `coroutine`, timing each stretch that it runs without giving way."""
        error: BaseException | None = None
        while True:
            self.since = perf_counter()
            try:
                future = coroutine.send(None) if error is None else coroutine.throw(error)
            except StopIteration as stop:
                return stop.value
            finally:
                error = None
                if perf_counter() - self.since > BLOCKING:
                    self.check_blocking()
            try:
                yield future
            except BaseException as thrown:
                error = thrown


OUTSIDE = Scope("")
"""The scope of code that belongs to no agent. Nothing can wait for it."""

SCOPE: ContextVar[Scope] = ContextVar("adsum.scope", default=OUTSIDE)

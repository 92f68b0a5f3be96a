"""Tasks that wait for a turn after which a condition holds."""

from collections.abc import Callable

from adsum.kernel.scheduler import Scheduler, Waiter

Condition = Callable[[], bool]


class Watchers(dict[Condition, dict["Watch", None]]):
    """Equal conditions are checked once, so a turn costs the same with one subscriber or many."""

    def tell(self) -> None:
        """Wake those whose condition holds, or raises."""
        for condition in list(self):
            try:
                if condition():
                    self._wake(condition)
            except Exception as error:
                self._wake(condition, error)

    def release(self) -> None:
        for condition in list(self):
            self._wake(condition)

    def _wake(self, condition: Condition, error: Exception | None = None) -> None:
        for watch in self.pop(condition, ()):
            Waiter.wake(watch, error)


class Watch(Waiter):
    """One of the watchers, which leaves them when it is cancelled."""

    __slots__ = ("_condition", "_watchers")

    def __init__(self, scheduler: Scheduler, watchers: Watchers, condition: Condition) -> None:
        super().__init__(scheduler)
        self._watchers, self._condition = watchers, condition
        watchers.setdefault(condition, {})[self] = None

    def cancel(self, msg: object = None) -> bool:
        if not self.done:
            del self._watchers[self._condition][self]
            if not self._watchers[self._condition]:
                del self._watchers[self._condition]
        return super().cancel(msg)

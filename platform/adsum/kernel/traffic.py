"""What sniffers see: recent mail, and mail as it is sent."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from adsum.kernel.mail import Mail


class Traffic:
    """`record` is called with every mail. Until something listens, it is a bare C call."""

    def __init__(self) -> None:
        self.recent: deque[Mail] = deque(maxlen=0)
        self.record: Callable[[Mail], None] = self.recent.append
        self._listeners: list[Callable[[Mail], None]] = []

    @property
    def wanted(self) -> bool:
        return bool(self.recent.maxlen or self._listeners)

    def keep(self, count: int) -> None:
        """Keep the last `count` mails in `recent`. They hold their content, however large."""
        self.recent = deque(self.recent, maxlen=count)
        self._choose()

    @contextmanager
    def listen(self, listener: Callable[[Mail], None]) -> Iterator[None]:
        self._listeners = [*self._listeners, listener]
        self._choose()
        try:
            yield
        finally:
            self._listeners = [other for other in self._listeners if other is not listener]
            self._choose()

    def _choose(self) -> None:
        self.record = self._record_and_tell if self._listeners else self.recent.append

    def _record_and_tell(self, mail: Mail) -> None:
        self.recent.append(mail)
        for listener in self._listeners:
            listener(mail)

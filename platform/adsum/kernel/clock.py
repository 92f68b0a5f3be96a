"""The platform's calendar time."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime


@dataclass(frozen=True)
class Clock:
    """Tells Unix time. Delays and deadlines use the event loop's own time instead."""

    time: Callable[[], float] = time.time
    virtual: bool = False
    """Whether runs must repeat exactly, so that real time may decide nothing."""

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.time(), UTC)

    @classmethod
    def following_loop(cls, start: datetime) -> Clock:
        """A clock that shows `start` now, and then moves with the running loop's time."""
        loop = asyncio.get_running_loop()
        offset = start.timestamp() - loop.time()
        return cls(lambda: offset + loop.time(), virtual=True)

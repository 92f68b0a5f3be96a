"""The memory guard: a result that would not fit is refused, with advice.

Ask `row_limit(bytes_per_row)` before a search, stop when the result passes it (sooner, if a
lower bound on its size does), and `raise too_large(limit, "itemsets", "what to try")`.
"""

import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class ResultTooLarge(ValueError):
    """The result, or the work towards it, would not fit in memory."""


def budget() -> int:
    """The bytes that a result may take: `ADSUM_MEMORY_MB`, or half of the memory available."""
    if setting := os.environ.get("ADSUM_MEMORY_MB"):
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError(f"ADSUM_MEMORY_MB must be a whole number above 0, not {setting!r}")
        return int(setting) << 20
    return _available(int(time.monotonic())) // 2


@lru_cache(1)
def _available(second: int) -> int:
    """The memory that this process could get. It is read once for each `second` of the clock."""
    limits = []
    with suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, IndexError):
        free = Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split(maxsplit=1)
        limits.append(int(free[0]) << 10)
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits, default=8 << 30)


def row_limit(bytes_per_row: float) -> int:
    """How many rows of that size fit the budget. Row numbers always fit an `int32`."""
    return min(int(budget() / bytes_per_row), 2**31 - 2)


def too_large(limit: int, what: str, advice: str) -> ResultTooLarge:
    """The error for more than `limit` of `what`."""
    return ResultTooLarge(f"more than {limit:,} {what} would not fit in memory: {advice}")

"""What all benchmarks share: timing, Markdown tables, the public data, and skipping."""

import inspect
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn

SKIPPED = 77
"""The exit status of a benchmark that lacks its data or its peer."""

PATIENCE = 1.0
"""The seconds after which no further round of a timing starts."""


def skip(why: str) -> NoReturn:
    print(f"Skipped: {why}", file=sys.stderr)
    sys.exit(SKIPPED)


def data(folder: str) -> Path:
    """A folder of the public data."""
    root = os.environ.get("ADSUM_TEST_DATA")
    if not root or not (path := Path(root, folder)).is_dir():
        skip(f"set ADSUM_TEST_DATA to the public data, with its folder {folder}")
    return path


def _rounds(most: int, times: list[float]) -> Iterator[None]:
    while len(times) < most and sum(times) < PATIENCE:
        start = time.perf_counter()
        yield
        times.append(time.perf_counter() - start)


def best(work: Callable[[], object], rounds: int = 5) -> float:
    """The least seconds that a call takes, in up to `rounds` tries."""
    times: list[float] = []
    for _ in _rounds(rounds, times):
        work()
    return min(times)


async def best_async(work: Callable[[], object], rounds: int = 5) -> float:
    """As `best`, for a call that may return an awaitable."""
    times: list[float] = []
    for _ in _rounds(rounds, times):
        if inspect.isawaitable(result := work()):
            await result
    return min(times)


def duration(seconds: float | None) -> str:
    """A time to two or three figures. Nothing measured is an empty cell."""
    if seconds is None:
        return ""
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    value = seconds * scale
    return f"{value:,.{value < 100:d}f} {unit}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str, text: int = 1) -> None:
    """Start a table whose first `text` columns hold words, and the others figures."""
    row(*names)
    print("|---" * text + "|--:" * (len(names) - text) + "|", flush=True)

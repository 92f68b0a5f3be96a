"""Progress and results on the terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adsum_miners.tables import Format, write_frames, write_table

if TYPE_CHECKING:
    from adsum_miners.results import Result
    from adsum_miners.running import Progress

QUIET_SECONDS = 0.5
TERMINAL_ROWS = 1000
_FRAME_ROWS = 15_000  # from here on, Polars repays its import
_BATCH = 100_000


def note(text: str) -> None:
    """Tell the user something that is no part of the result."""
    print(text, file=sys.stderr)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A line that a long run keeps up to date on a terminal; in a log, one every 10 seconds."""
    from adsum_miners.jit import is_compiling

    started, live = time.monotonic(), sys.stderr.isatty()
    due = QUIET_SECONDS if live else 10
    shown = False

    def report(done: float, total: float | None) -> None:
        nonlocal due, shown
        if (elapsed := time.monotonic() - started) < due:
            return
        share = f" {min(done / total, 1):.0%}" if done and total else ""
        doing = "Compiling, for the first use only" if is_compiling() else f"Mining{share}"
        line = f"{doing}, {elapsed:.0f} s (Ctrl+C stops)"
        print(
            f"\r{line}\x1b[K" if live else line,
            end="" if live else "\n",
            file=sys.stderr,
            flush=True,
        )
        due, shown = elapsed + (0 if live else 10), True

    try:
        yield report
    finally:
        if shown and live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def show(result: Result[Any], what: str, format: Format, output: Path | None) -> None:
    """Write a result, and say how many rows it has."""
    summary = f"{len(result):,} {what.removesuffix('s') if len(result) == 1 else what}"
    on_terminal = output is None and sys.stdout.isatty()
    if format is Format.TABLE and on_terminal and len(result) > TERMINAL_ROWS:
        result = result[:TERMINAL_ROWS]
        summary += f", of which the first {TERMINAL_ROWS:,} are shown; --output FILE gets them all"
    # Whatever the task, a pattern's line of JSON has `items`, and a `count` or a `utility`.
    fields = {"items" if field == "events" else field: field for field in result.fields}
    if format is Format.JSONL and "expected_support" in fields:
        fields["count"] = "expected_support"
    if len(result) > _FRAME_ROWS or format is Format.PARQUET:
        parts = (result[at : at + _BATCH] for at in range(0, len(result) or 1, _BATCH))
        write_frames((part.to_polars().select(**fields) for part in parts), format, output)
    else:
        rows = ({name: row[field] for name, field in fields.items()} for row in result.dicts())
        write_table(rows, format, output, columns=list(fields))
    if output or on_terminal or not len(result):
        note(f"{summary} in {output}" if output else summary)

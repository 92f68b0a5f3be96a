"""Rows to a terminal table, JSON Lines, CSV or Parquet."""

from __future__ import annotations

import csv
import json
import math
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from .source import TableError

if TYPE_CHECKING:
    import polars as pl

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WIDEST_PADDING = 70


class Format(StrEnum):
    """The choices of a `--format` option."""

    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"

    @classmethod
    def choose(cls, format: str | None, output: str | os.PathLike[str] | None) -> Format:
        """The format asked for, or else the one that the output's name implies."""
        if format is None:
            suffix = Path(output or "").suffix[1:].lower()
            implied = {"jsonl": cls.JSONL, "ndjson": cls.JSONL, "parquet": cls.PARQUET}
            if suffix in ("xlsx", "xls", "json", "gz", "tsv"):
                raise TableError(f"cannot write .{suffix}; use .csv, .jsonl, .parquet or .txt")
            return cls.CSV if suffix == "csv" else implied.get(suffix, cls.TABLE)
        if format == cls.PARQUET and output is None and sys.stdout.isatty():
            raise TableError("Parquet is not for a terminal; name a file with --output")
        return cls(format)


def write_table(
    rows: Iterable[Mapping[str, Any]] | pl.DataFrame,
    format: str | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    columns: Sequence[str] | None = None,
) -> None:
    """Write rows, or a Polars frame, to the file `output` or to standard output.

    `columns` picks and orders the columns, and gives an empty result its header. In CSV, text
    that a spreadsheet would run as a formula gets a leading apostrophe. In CSV and on the
    terminal a list is joined with commas. An infinite number is null in JSON.
    """
    format = Format.choose(format, output)
    if not isinstance(rows, Iterable) or hasattr(rows, "iter_rows"):
        import polars as pl

        frame = pl.DataFrame(rows)
        frame = frame.select(columns or frame.columns)
        if format is not Format.TABLE:
            _write_frame(frame, format, output)
            return
        names, cells = frame.columns, frame.rows()
    else:
        records = list(rows)
        names = list(columns or {name: None for record in records for name in record})
        cells = [tuple(map(record.get, names)) for record in records]
    if format is Format.PARQUET:
        import polars as pl

        data = {name: [row[n] for row in cells] for n, name in enumerate(names)}
        _write_frame(pl.DataFrame(data, strict=False), format, output)
        return
    write = {Format.TABLE: _write_aligned, Format.JSONL: _write_jsonl, Format.CSV: _write_csv}
    with (
        open(output, "w", encoding="utf-8", newline="") if output else nullcontext(sys.stdout) as f
    ):
        write[format](f, names, cells)


def _write_frame(
    frame: pl.DataFrame, format: Format, output: str | os.PathLike[str] | None
) -> None:
    import polars as pl

    sys.stdout.flush()
    with open(output, "wb") if output else nullcontext(sys.stdout.buffer) as file:
        if format is Format.PARQUET:
            frame.write_parquet(file)
        elif format is Format.JSONL:
            frame.write_ndjson(file)
        else:
            flat = pl.DataFrame([_flat_series(column) for column in frame])
            flat = flat.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'${1}"))
            flat.rename(_safe).write_csv(file)


def _flat_series(column: pl.Series) -> pl.Series:
    import polars as pl

    if not isinstance(column.dtype, pl.List):
        return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
    if isinstance(column.dtype.inner, pl.List):
        events = pl.element().cast(pl.List(pl.String)).list.join(", ")
        return column.list.eval(events).list.join(" → ")
    return column.cast(pl.List(pl.String)).list.join(", ")


def _flat(value: object) -> str:
    """A cell as text. A list of lists is a sequence of events."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        nested = bool(value) and isinstance(value[0], list | tuple)
        return (" → " if nested else ", ").join(map(_flat, value))
    return "" if value is None else _plain(value)


def _plain(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)


def _safe(value: object) -> str:
    text = _flat(value)
    return f"'{text}" if not isinstance(value, int | float) and re.match(_FORMULA, text) else text


def _write_csv(file: TextIO, names: list[str], rows: list[tuple[Any, ...]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(_safe, row) for row in [names, *rows])


def _write_jsonl(file: TextIO, names: list[str], rows: list[tuple[Any, ...]]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_plain).encode
    for row in rows:
        finite = (None if isinstance(v, float) and not math.isfinite(v) else v for v in row)
        file.write(encode(dict(zip(names, finite, strict=True))) + "\n")


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".") if abs(value) >= 0.01 else f"{value:.3g}"
    text = _flat(value)
    return text if text.isprintable() else _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in text)


def _on_the_point(numbers: list[str]) -> list[str]:
    """Padded on the right, so that their decimal points line up."""
    tails = [len(text) - text.find(".") if "." in text else 0 for text in numbers]
    longest = max(tails, default=0)
    return [text + " " * (longest - tail) for text, tail in zip(numbers, tails, strict=True)]


def _write_aligned(file: TextIO, names: list[str], rows: list[tuple[Any, ...]]) -> None:
    columns = []
    for position, name in enumerate(names):
        values = [row[position] for row in rows]
        numeric = all(value is None or isinstance(value, int | float) for value in values)
        texts = list(map(_shown, values))
        texts = [_shown(name), *(_on_the_point(texts) if numeric else texts)]
        widths = list(map(_width, texts))
        size = min(max(widths), _WIDEST_PADDING)
        pad = str.rjust if numeric else str.ljust
        columns.append([pad(t, size + len(t) - w) for t, w in zip(texts, widths, strict=True)])
    file.writelines("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))

"""Rows to a terminal table, JSON Lines, CSV or Parquet."""

import csv
import io
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from .source import TableError

if TYPE_CHECKING:
    import polars as pl

type Output = str | os.PathLike[str] | None
type Cells = dict[str, list[Any]]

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
    def choose(cls, format: str | None, output: Output) -> Format:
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
    output: Output = None,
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
        write_frames([frame.select(columns or frame.columns)], format, output)
        return
    records = list(rows)
    names = columns or {name: None for record in records for name in record}
    cells = {name: [record.get(name) for record in records] for name in names}
    if format is Format.PARQUET:
        import polars as pl

        write_frames([pl.DataFrame(cells, strict=False)], format, output)
        return
    with _open(output) as file:
        if format is Format.TABLE:
            file.writelines(_aligned([cells]))
        elif format is Format.CSV:
            lines = [list(cells), *zip(*cells.values(), strict=True)]
            csv.writer(file, lineterminator="\n").writerows(map(_safe, line) for line in lines)
        else:
            file.write(_json_lines(cells))


def write_frames(frames: Iterable[pl.DataFrame], format: Format, output: Output) -> None:
    """Write one or more frames with the same columns as one table, a frame at a time."""
    import polars as pl

    if format is Format.PARQUET:
        packed = io.BytesIO()
        pl.concat(frames).write_parquet(packed)
        with open(output, "wb") if output else nullcontext(sys.stdout.buffer) as binary:
            binary.write(packed.getbuffer())
        return
    flat = (pl.DataFrame(list(map(_flat_series, frame))) for frame in frames)
    with _open(output) as file:
        if format is Format.TABLE:
            file.writelines(_aligned(frame.to_dict(as_series=False) for frame in flat))
        elif format is Format.CSV:
            for number, frame in enumerate(flat):
                safe = frame.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'${1}"))
                file.write(safe.rename(_safe).write_csv(include_header=not number))
        else:
            file.writelines(frame.write_ndjson() for frame in frames)


def _open(output: Output) -> AbstractContextManager[TextIO]:
    if output:
        return open(output, "w", encoding="utf-8", newline="")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    return nullcontext(sys.stdout)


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


def _json_lines(cells: Cells) -> str:
    from msgspec.json import Encoder

    def simple(value: Any) -> object:
        return value.item() if hasattr(value, "item") else str(value)  # NumPy's numbers have it

    columns = (
        [_plain(v) if isinstance(v, date) else v for v in values] for values in cells.values()
    )
    rows = [dict(zip(cells, row, strict=True)) for row in zip(*columns, strict=True)]
    return Encoder(enc_hook=simple).encode_lines(rows).decode()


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


def _aligned(batches: Iterable[Cells]) -> Iterator[str]:
    """The lines of a table. The first batch sets the columns' widths."""
    sizes: dict[str, int] = {}
    for cells in batches:
        skip = bool(sizes)
        columns = []
        for name, values in cells.items():
            numeric = all(issubclass(kind, int | float | None) for kind in set(map(type, values)))
            texts = [_shown(name), *(_numbers(values) if numeric else map(_shown, values))]
            widths = list(map(_width, texts))
            size = sizes.setdefault(name, min(max(widths), _WIDEST_PADDING))
            pad = str.rjust if numeric else str.ljust
            columns.append([pad(t, size + len(t) - w) for t, w in zip(texts, widths, strict=True)])
        lines = ["  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True)]
        yield "".join(lines[skip:])


def _numbers(values: list[Any]) -> Iterator[str]:
    """Padded on the right, so that their decimal points line up."""
    texts = {value: _shown(value) for value in set(values)}
    tails = {value: len(text) - text.find(".") for value, text in texts.items() if "." in text}
    longest = max(tails.values(), default=0)
    padded = {value: text + " " * (longest - tails.get(value, 0)) for value, text in texts.items()}
    return map(padded.__getitem__, values)

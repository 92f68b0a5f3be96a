"""Ragged rows of cells as flat arrays, and how a text is split into them."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

import numpy as np

from adsum_miners.columns import offsets_of, owners_of
from adsum_miners.jit import Array
from adsum_miners.tables import TableError
from adsum_miners.tables.delimited import split_rows
from adsum_miners.tables.scanning import is_spared_scanning, scan
from adsum_miners.tables.source import check_text

from .spelling import usual_spellings

COMPILED_FROM, SPARED_UP_TO = 40_000, 2_000_000  # bytes
NO_ITEM = frozenset({"", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null"})
_WORD = re.compile(r"\S(?:[^ \t\n]*\S)?")


@dataclass(frozen=True)
class Rows:
    """Row `i` holds `labels[code]` for each of `codes[offsets[i]:offsets[i + 1]]`.

    The code -1 is an empty cell. `values`, where the file gives them, has a number for each code.
    `where(position)` names the file and line of an entry of `codes`.
    """

    offsets: Array
    codes: Array
    labels: list[str]
    where: Callable[[int], str]
    values: Array | None = None

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]], where_row: Callable[[int], str]) -> Rows:
        code_of: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(lists)), np.int32)
        offsets = offsets_of(np.fromiter(map(len, lists), np.int64, len(lists)))
        return cls(offsets, codes, list(code_of), _by_row(offsets, where_row)).renamed(code_of)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def owners(self) -> Array:
        """The row of each entry of `codes`."""
        return owners_of(self.offsets)

    def renamed(self, labels: Iterable[str]) -> Rows:
        """With a new text for each label. Equal texts merge, and `NO_ITEM` empties the cell."""
        labels = list(labels)
        if len(NO_ITEM.union(labels)) == len(NO_ITEM) + len(labels):
            return replace(self, labels=labels)
        code_of: dict[str, int] = defaultdict(count().__next__)
        recode = [-1 if label in NO_ITEM else code_of[label] for label in labels]
        codes = np.array([*recode, -1], np.int32)[self.codes]
        return replace(self, codes=codes, labels=list(code_of))

    def respelled(self) -> Rows:
        """With one label for the spellings of each item."""
        labels = usual_spellings(self.labels, self.codes)
        return self if labels is self.labels else self.renamed(labels)

    def keep(self, wanted: Array) -> Rows:
        """Only the cells of a Boolean mask, and only their labels. Every row stays."""
        positions = np.flatnonzero(wanted)
        kept = Rows(
            np.searchsorted(positions, self.offsets),
            self.codes[positions],
            self.labels,
            lambda position: self.where(int(positions[position])),
            None if self.values is None else self.values[positions],
        )
        used = np.bincount(kept.codes + 1, minlength=len(self.labels) + 1)[1:].tolist()
        return kept.renamed(label if n else "" for label, n in zip(self.labels, used, strict=True))

    def cells_of(self, label: str) -> Array:
        """A mask of the cells that hold this text."""
        mask: Array = self.codes == (self.labels.index(label) if label in self.labels else -2)
        return mask

    def refuse(self, bad: Array, problem: str) -> None:
        """Raise an error that names the first cell of a mask, if it has any."""
        if bad.any():
            position = int(bad.argmax())
            label = [*self.labels, ""][self.codes[position]]
            raise TableError(f"{self.where(position)}: {label!r} {problem}")


def _by_row(offsets: Array, where_row: Callable[[int], str]) -> Callable[[int], str]:
    return lambda position: where_row(int(np.searchsorted(offsets, position, "right")) - 1)


def _split_plainly(text: str, name: str, separator: str) -> Rows:
    if separator == " ":
        lines = enumerate(io.StringIO(text, newline=None), 1)
        found = [(number, cells) for number, line in lines if (cells := _WORD.findall(line))]
    else:
        found = list(split_rows(text, separator, name))
    return Rows.of([row for _, row in found], lambda row: f"{name}, line {found[row][0]}")


def split(data: bytes, name: str, separator: str) -> Rows:
    """The non-empty rows of a text. The separator " " stands for any run of spaces and tabs."""
    check_text(data, name)
    short = len(data) <= (SPARED_UP_TO if is_spared_scanning() else COMPILED_FROM)
    if short or (cells := scan(data, separator)) is None:
        return _split_plainly(data.decode(), name, separator)
    codes, labels = cells.numbered(cells.spans)

    def where(position: int) -> str:
        return f"{name}, line {len(data[: cells.spans[position, 0] + 1].splitlines())}"

    rows = Rows(cells.offsets, codes, labels, where)
    if "" in labels:
        filled = np.logical_or.reduceat(codes != labels.index(""), rows.offsets[:-1])
        if not filled.all():
            rows = rows.keep(np.repeat(filled, np.diff(rows.offsets)))
            return replace(rows, offsets=np.unique(rows.offsets))
    return rows.renamed(labels)

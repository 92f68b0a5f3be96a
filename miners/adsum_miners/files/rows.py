"""Ragged rows of cells as flat arrays, and the tokenizer that makes them from text."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

import numpy as np

from adsum_miners.columns import offsets_of
from adsum_miners.jit import Array, compiled, is_spared, lean_kernel
from adsum_miners.tables import TableError
from adsum_miners.tables.delimited import split_rows
from adsum_miners.tables.source import check_text, decode

from .spelling import usual_spellings

COMPILED_FROM, SPARED_UP_TO = 40_000, 2_000_000  # bytes
NO_ITEM = frozenset({"", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null"})
_LETTER, _SEPARATOR, _LINE_END = 0, 1, 2
_WORD = re.compile(r"\S(?:[^ \t\n]*\S)?")
_EXACT_KEY = 6  # tokens of up to this many bytes have different keys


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
    def of(cls, lists: Sequence[Sequence[str]], where_row: Callable[[int], str]) -> "Rows":
        code_of: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(lists)), np.int32)
        offsets = offsets_of(np.fromiter(map(len, lists), np.int64, len(lists)))
        return cls(offsets, codes, list(code_of), _by_row(offsets, where_row)).renamed(code_of)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def owners(self) -> Array:
        """The row of each entry of `codes`."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def renamed(self, labels: Iterable[str]) -> "Rows":
        """With a new text for each label. Equal texts merge, and `NO_ITEM` empties the cell."""
        labels = list(labels)
        if len(NO_ITEM.union(labels)) == len(NO_ITEM) + len(labels):
            return replace(self, labels=labels)
        code_of: dict[str, int] = defaultdict(count().__next__)
        recode = [-1 if label in NO_ITEM else code_of[label] for label in labels]
        codes = np.array([*recode, -1], np.int32)[self.codes]
        return replace(self, codes=codes, labels=list(code_of))

    def respelled(self) -> "Rows":
        """With one label for the spellings of each item."""
        labels = usual_spellings(self.labels, self.codes)
        return self if labels is self.labels else self.renamed(labels)

    def keep(self, wanted: Array) -> "Rows":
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


@lean_kernel
def _tokenize(
    text: Array, kinds: Array, slots: Array, tokens: Array, codes: Array, lines: Array
) -> tuple[int, int]:
    """Write the code of each token of a text that ends in a line break.

    `slots` is a hash table of codes. `tokens` gets each code's key, start and length, and `lines`
    the end in `codes` and in `text` of each line that has a token. Returns the numbers of lines and
    of different tokens; the second is -1 if `tokens` is too short.
    """
    mask = len(slots) - 1
    rows = size = distinct = key = start = 0
    for at in range(len(text)):
        kind = kinds[text[at]]
        if kind == _LETTER:
            key = (key * 257 + int(text[at]) + 1) & 0x3F_FFFF_FFFF_FFFF
            continue
        length = at - start
        if length:
            slot = ((key ^ key >> 27) & 0x7FFF_FFFF) * 0x9E37_79B1 >> 24 & mask
            while True:
                code = slots[slot]
                if code < 0:
                    if distinct == len(tokens):
                        return rows, -1
                    code = slots[slot] = distinct
                    tokens[code, 0], tokens[code, 1], tokens[code, 2] = key, start, length
                    distinct += 1
                    break
                if tokens[code, 0] == key and tokens[code, 2] == length:
                    other, same = tokens[code, 1], length if length <= _EXACT_KEY else 0
                    while same < length and text[other + same] == text[start + same]:
                        same += 1
                    if same == length:
                        break
                slot = (slot + 1) & mask
            codes[size] = code
            size += 1
        key, start = 0, at + 1
        if kind == _LINE_END and size > lines[rows, 0]:
            rows += 1
            lines[rows, 0], lines[rows, 1] = size, at
    return rows, distinct


def _texts(text: Array, starts: Array, lengths: Array) -> list[str]:
    """These pieces of a text, stripped. One call decodes them all."""
    offsets = offsets_of(lengths + 1)
    joined = text[np.repeat(starts - offsets[:-1], lengths + 1) + np.arange(offsets[-1])]
    joined[offsets[1:] - 1] = ord("\n")
    return list(map(str.strip, joined.tobytes().decode().split("\n")[:-1]))


def _split_plainly(text: str, name: str, separator: str) -> Rows:
    if separator == " ":
        lines = enumerate(io.StringIO(text, newline=None), 1)
        found = [(number, cells) for number, line in lines if (cells := _WORD.findall(line))]
    else:
        found = list(split_rows(text, separator, name))
    return Rows.of([row for _, row in found], lambda row: f"{name}, line {found[row][0]}")


def split(data: bytes, name: str, separator: str) -> Rows:
    """The non-empty rows of a text. The separator " " stands for any run of spaces and tabs."""
    short = len(data) <= (SPARED_UP_TO if is_spared(_tokenize) else COMPILED_FROM)
    if short or (separator != " " and b'"' in data):
        return _split_plainly(decode(data, name), name, separator)
    check_text(data, name)
    if not data.endswith(b"\n"):
        data += b"\n"
    text = np.frombuffer(data, np.uint8)
    kinds = np.zeros(256, np.uint8)
    kinds[list(b" \t" if separator == " " else separator.encode())] = _SEPARATOR
    kinds[list(b"\r\n")] = _LINE_END
    most = len(data) // 2 + 1  # pages that stay unwritten take no memory
    codes, lines = np.empty(most, np.int32), np.empty((most + 1, 2), np.int64)
    lines[0] = 0
    room, distinct = 1 << 12, -1
    while distinct < 0:
        room *= 8
        tokens = np.empty((room, 3), np.int64)
        rows, distinct = compiled(_tokenize)(
            text, kinds, np.full(2 * room, -1, np.int32), tokens, codes, lines
        )
    labels = _texts(text, tokens[:distinct, 1], tokens[:distinct, 2])
    offsets = lines[: rows + 1, 0].copy()

    def where_row(row: int) -> str:
        return f"{name}, line {len(data[: lines[row + 1, 1]].splitlines())}"

    result = Rows(offsets, codes[: offsets[-1]], labels, _by_row(offsets, where_row))
    if "" not in labels:
        return result.renamed(labels)
    result = result.keep(np.array(list(map(bool, labels)))[result.codes])
    return replace(result, offsets=np.unique(result.offsets))

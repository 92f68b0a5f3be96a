"""Large texts, cut into cells and numbered by compiled code, without a Python object for each."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from adsum_miners.jit import Array, compiled, is_spared, lean_kernel, lowest_bit
from adsum_miners.jit.primitives import bytes_equal, eight_bytes

_BLOCK = 64  # the bytes that `bytes_equal` compares at once
_SPACE, _TAB, _QUOTE, _FEED, _RETURN = b' \t"\n\r'


@lean_kernel
def _cut(text: Array, separator: int, spans: Array, offsets: Array) -> int:
    """Find the cells of a text that ends in a line break, and give the number of its rows.

    Gives -1 unless quotation marks only enclose whole cells, or stand doubled inside them.
    """
    spaced = separator == _SPACE
    cells = rows = start = offsets[0] = 0
    quoted = False
    for block in range(0, len(text), _BLOCK):
        base = min(block, len(text) - _BLOCK)
        breaks = bytes_equal(text, base, _FEED) | bytes_equal(text, base, _RETURN)
        quotes = 0 if spaced else bytes_equal(text, base, _QUOTE)
        marks = bytes_equal(text, base, separator) | bytes_equal(text, base, _TAB) * spaced
        marks = (marks | breaks | quotes) & -1 << block - base
        while marks:
            bit = lowest_bit(marks)
            marks &= marks - 1
            at = base + bit
            if quotes >> bit & 1:
                beside = text[at + 1] if quoted else text[at - 1] if at > start else _QUOTE
                if beside not in (_QUOTE, _FEED, _RETURN) and beside != separator:
                    return -1
                quoted = not quoted
            elif not quoted:
                last = breaks >> bit & 1
                spans[np.uint64(cells), 0], spans[np.uint64(cells), 1] = start, at
                cells += (at > start) | ((not spaced) & (not last))
                start = at + 1
                if last and cells > offsets[rows]:
                    rows += 1
                    offsets[rows] = cells
    return -1 if quoted else rows


@lean_kernel
def _number(text: Array, spans: Array, slots: Array, pool: Array, codes: Array) -> int:
    """Number the cells by their bytes, and give the words used in `pool`; -1 if `slots` fills up.

    `pool` gets each different cell, then a space, and then zeros up to and through a whole word.
    A slot of the hash table holds where a cell starts in `pool`, and its code.
    """
    used = distinct = 0
    for cell in range(len(spans)):
        start, end = np.int64(spans[cell, 0]), np.int64(spans[cell, 1])
        tail, mixed = used, 0
        for at in range(start, end + 1, 8):
            base = min(at, len(text) - 8)
            word: Any = eight_bytes(text, base) >> 8 * (at - base)
            if end - at < 8:
                word = word & ~(-1 << 8 * (end - at)) | _SPACE << 8 * (end - at)
            pool[np.uint64(tail)] = word
            mixed = (mixed ^ mixed >> 29 ^ word) * 0x2545_F491_4F6C_DD1D
            tail += 1
        pool[np.uint64(tail)] = 0
        slot = np.uint64(((mixed ^ mixed >> 32) * 0x2545_F491_4F6C_DD1D >> 32) & len(slots) - 1)
        while slots[slot, 0] >= 0:
            shift, at = slots[slot, 0] - used, used
            while at <= tail and pool[np.uint64(at + shift)] == pool[np.uint64(at)]:
                at += 1
            if at > tail:
                break
            slot = np.uint64(np.int64(slot) + 1 & len(slots) - 1)
        if slots[slot, 0] < 0:
            if 2 * distinct > len(slots):
                return -1
            slots[slot, 0], slots[slot, 1] = used, distinct
            used, distinct = tail + 1, distinct + 1
        codes[cell] = slots[slot, 1]
    return used


class Cells(NamedTuple):
    """Row `i` has the cells `offsets[i]` to `offsets[i + 1]`, which `spans` places in `text`.

    An empty line is no row, and an empty cell at the end of a line no cell.
    """

    text: Array
    spans: Array
    offsets: Array
    quoting: bool

    def numbered(self, spans: Array) -> tuple[Array, list[str]]:
        """The code of each of these cells, and the different texts, unquoted and stripped."""
        codes = np.empty(len(spans), np.int32)
        pool = np.empty(len(self.text) // 8 + 2 * len(spans) + 2, np.int64)
        size, used = min(1 << 10, 1 << len(spans).bit_length()), -1
        while used < 0:
            size *= 16
            used = compiled(_number)(self.text, spans, np.full((size, 2), -1), pool, codes)
        joined = pool[:used].tobytes().decode()
        texts = list(map(str.strip, filter(None, joined.split("\0"))))
        if self.quoting and '"' in joined:
            texts = [_unquoted(text) if text.startswith('"') else text for text in texts]
        if len(set(texts)) == len(texts):
            return codes, texts
        code_of: dict[str, int] = defaultdict(count().__next__)
        return np.fromiter(map(code_of.__getitem__, texts), np.int32)[codes], list(code_of)


def _unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"').replace("\r\n", "\n").replace("\r", "\n").strip()


def is_spared_scanning() -> bool:
    return is_spared(_cut)


def scan(data: bytes, separator: str, start: int = 0) -> Cells | None:
    """The cells of UTF-8 text, or None where the csv module must judge.

    The separator " " stands for any run of spaces and tabs, and knows no quoting.
    """
    if b"\0" in data or len(data) >= 2**32 - _BLOCK:
        return None
    if not data.endswith(b"\n") or len(data) - start < _BLOCK:
        data += b"\n" * _BLOCK
    text = np.frombuffer(data, np.uint8, offset=start)
    most = len(text)  # pages that stay unwritten take no memory, but there is a limit to them
    if most > 1 << 27:
        most = sum(map(data.count, {*b"\t\n\r", ord(separator)}))
    spans, offsets = np.empty((most + 1, 2), np.uint32), np.empty(most + 1, np.uint32)
    if (rows := compiled(_cut)(text, ord(separator), spans, offsets)) < 0:
        return None
    return Cells(text, spans[: offsets[rows]], offsets[: rows + 1].astype(int), separator != " ")


class ScannedColumn:
    """The cell at one position of each row. Nothing is decoded until it is read."""

    def __init__(self, cells: Cells, firsts: Array, lengths: Array, position: int) -> None:
        self._cells, self._firsts, self._lengths, self._position = cells, firsts, lengths, position

    @cached_property
    def distinct(self) -> tuple[Array, list[str]]:
        spans = self._cells.spans.take(self._firsts + self._position, axis=0, mode="clip")
        spans[np.flatnonzero(self._lengths <= self._position)] = 0
        return self._cells.numbered(spans)

    def __len__(self) -> int:
        return len(self._firsts)

    def __getitem__(self, rows: slice | Array) -> ScannedColumn:
        return ScannedColumn(self._cells, self._firsts[rows], self._lengths[rows], self._position)

    def __iter__(self) -> Iterator[str]:
        return iter(self.to_list())

    def to_list(self) -> list[Any]:
        codes, texts = self.distinct
        return list(np.array(texts, object)[codes].tolist())

    def blanks(self) -> Array:
        """The rows in which it is empty."""
        codes, texts = self.distinct
        return np.flatnonzero(codes == texts.index("")) if "" in texts else np.empty(0, int)


def scan_columns(data: bytes, separator: str, start: int, width: int) -> list[ScannedColumn] | None:
    """The columns without the empty rows, or None where the csv module must judge."""
    if separator == " " or (cells := scan(data, separator, start)) is None:
        return None
    lengths = np.diff(cells.offsets)
    columns = [ScannedColumn(cells, cells.offsets[:-1], lengths, n) for n in range(width)]
    long = np.flatnonzero(lengths > width)
    for position in range(width, lengths.max(initial=0)):
        beyond = ScannedColumn(cells, cells.offsets[long], lengths[long], position)
        if any(beyond.distinct[1]):
            return None
        long = long[lengths[long] > position + 1]
    empty = columns[0].blanks()
    for column in columns[1:]:
        empty = empty[column[empty].blanks()] if len(empty) else empty
    if not len(empty):
        return columns
    filled = np.delete(np.arange(len(lengths)), empty)
    return [column[filled] for column in columns]

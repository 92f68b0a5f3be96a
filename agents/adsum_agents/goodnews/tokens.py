"""Cuts a batch of texts into words with array operations, keeping each word's place."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from adsum_agents.goodnews.keys import Indexes, Keys, Mask, mix, where

THIS_COMPANY = "\x01"
"""Stands for the company that a verdict is about, where a clause names several."""
OTHER_COMPANY = "\x02"
END = "\x03"
"""A token that follows each text, so that no word has a neighbour in another text."""

_Bytes = NDArray[np.uint8]

_SPACE, _LETTER, _DIGIT, _MARK, _DOUBTFUL = range(5)
_MARKS = ",;:%()?$+-.'" + THIS_COMPANY + OTHER_COMPANY + END
_KIND = np.zeros(256, np.uint8)
_KIND[ord("a") : ord("z") + 1] = _KIND[128:] = _LETTER
_KIND[ord("0") : ord("9") + 1] = _DIGIT
_KIND[list(_MARKS.encode())] = _MARK
_LOOKALIKES = {
    **dict.fromkeys("’ʼ´", "'"),
    **dict.fromkeys("−–", "-"),
    **dict.fromkeys("€£¥₹", "$"),
}
_LINK = re.compile(r"https?://\S+")
_MARGIN = f" {END}      "
_19, _20 = (int.from_bytes(century, "little") for century in (b"19", b"20"))

_ENDINGS = ("", "s", "e", "ss", "es", "ed", "ng", "ing")
_LONG = 11
"""From this size on, no ending reaches into a word's first eight letters."""


def _mark_kind(mark: str, earlier: int, before: int, after: int) -> int:
    """What a mark is, by the kinds of the two characters before it and the one after it."""
    if mark in ".," and before == after == _DIGIT:
        return _DIGIT
    if mark == "." and after == _SPACE:
        return _MARK if before == _DIGIT else _DOUBTFUL if earlier == _LETTER else _SPACE
    if mark == ".":
        return _DOUBTFUL if (earlier, before, after) == (_DIGIT, _SPACE, _DIGIT) else _SPACE
    if mark in "+-":
        is_sign = before in (_SPACE, _MARK) and after == _DIGIT and earlier != _DIGIT
        return _MARK if is_sign else _SPACE
    if mark == "'":
        return _DOUBTFUL if before == after == _LETTER else _SPACE
    return _MARK


def _stem_size(ending: str, size: int) -> int:
    """How many letters count, in a word of that size with that ending."""
    if size <= len(ending) + 2:
        return _stem_size("s", size) if ending in ("ss", "es") else size
    return min(size - (0 if ending in ("ss", "ng") else len(ending)), 8)


def _low_bytes(sizes: Sequence[int]) -> Keys:
    return np.array([(1 << 8 * size) - 1 for size in sizes], np.uint64)


_MARK_KIND = np.zeros((256, 4, 4, 4), np.uint8)
for _mark in _MARKS:
    _MARK_KIND[ord(_mark)].flat = [_mark_kind(_mark, *case) for case in np.ndindex(4, 4, 4)]
_ENDING = np.zeros((256, 256), np.uint8)
"""Where an ending's row starts in `_STEM_BYTES`, by a word's last byte and the one before."""
for _place, _ending in enumerate(_ENDINGS[1:-1], 1):
    _ENDING[ord(_ending[-1]), ord(_ending[0]) if _ending[1:] else slice(None)] = _place * (
        _LONG + 1
    )
_ED, _NG, _ING = (_ENDINGS.index(ending) * (_LONG + 1) for ending in ("ed", "ng", "ing"))
_WORD_BYTES = _low_bytes([min(size, 8) for size in range(_LONG + 1)])
_TAIL_BYTES = _low_bytes([8 * (size > 8) for size in range(_LONG + 1)])
_STEM_BYTES = _low_bytes([_stem_size(*case) for case in product(_ENDINGS, range(_LONG + 1))])
_IS_PAST = np.isin(np.arange(len(_STEM_BYTES)), _ED + np.arange(5, _LONG + 1))


@dataclass(slots=True)
class Tokens:
    """The words, numbers and marks of all texts in one run. `start` and `end` index `text`."""

    text: str
    offsets: Indexes
    """Where each text starts in `text`."""
    row: Indexes
    start: Indexes
    end: Indexes
    word: Keys
    """The word as spelled, but for letter case. All numbers share one key."""
    stem: Keys
    """The first eight letters, without the ending of a plural or a tense."""
    is_number: Mask
    is_past: Mask
    head: Keys
    """The first eight bytes, and in a shorter token what follows it."""

    def are_years(self, at: Indexes) -> Mask:
        """Which of these numbers look like a year."""
        century = self.head[at].astype(np.uint16)
        years: Mask = (self.end[at] - self.start[at] == 4) & ((century == _19) | (century == _20))
        return years


@cache
def _fold(character: str) -> int:
    """The byte that stands for a character beyond ASCII."""
    plain = _LOOKALIKES.get(character) or unicodedata.normalize("NFKD", character.lower())[0]
    if plain.isascii():
        return ord(plain.lower())
    return 128 + ord(plain) % 128 if plain.isalpha() else ord(" ")


def _to_bytes(text: str) -> bytearray:
    """One lower-case byte for each character."""
    folded = bytearray(text.encode("ascii", "replace").lower())
    if not text.isascii():
        for place in where(np.frombuffer(folded, np.uint8) == ord("?")).tolist():
            folded[place] = _fold(text[place])
    return folded


def _kinds(text: str, folded: bytearray, data: _Bytes) -> _Bytes:
    """The kind of each character. What a point, comma, dash or apostrophe is depends on context."""
    kinds = folded.translate(_KIND.data)
    kind = np.frombuffer(kinds, np.uint8)
    at = where(kind == _MARK)
    kind[at] = found = _MARK_KIND[data[at], kind[at - 2], kind[at - 1], kind[at + 1]]
    for place in at[found == _DOUBTFUL].tolist():
        if folded[place] == ord("'"):
            kinds[place] = _LETTER if folded[place - 1 : place + 2] == b"n't" else _SPACE
        elif kinds[place + 1] == _DIGIT:  # "5 .1"
            kinds[place] = kinds[place - 1] = _DIGIT
        else:
            ends_long_word = kinds[place - 1] == kinds[place - 3] == kinds[place - 5] == _LETTER
            kinds[place] = _MARK if ends_long_word or text[place + 2].isupper() else _SPACE
    return kind


def tokenize(texts: Sequence[str]) -> Tokens:
    """Cut all the texts at once."""
    text = " " * len(_MARGIN) + _MARGIN.join([*texts, "   "])
    if "://" in text:
        text = _LINK.sub(lambda link: " " * len(link[0]), text)
    bounds = (np.array([0, *map(len, texts)]) + len(_MARGIN)).cumsum()
    folded = _to_bytes(text)
    data = np.frombuffer(folded, np.uint8)
    kind = _kinds(text, folded, data)
    this, following = kind[:-1], kind[1:]
    edges = where((following != this) | (following == _MARK)) + 1
    kept = where(kind[edges] != _SPACE)
    start, end = edges[kept], edges[1:][kept]
    first = start.searchsorted(bounds)
    row = np.arange(len(texts)).repeat(first[1:] - first[:-1])

    eight_bytes: Keys = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    head, tail, size = eight_bytes[start], eight_bytes[end - 8], np.minimum(end - start, _LONG)
    is_number = kind[start] == _DIGIT
    numbers, letters = where(is_number), head.copy()
    letters[numbers], size[numbers] = ord("0"), 1
    word = mix(letters & _WORD_BYTES[size], tail & _TAIL_BYTES[size])
    ending = _ENDING.take(tail.view("<u2")[3::4])
    ending[(ending == _NG) & (tail.view(np.uint8)[5::8] == ord("i"))] = _ING
    shape = size + ending
    stem, is_past = letters & _STEM_BYTES[shape], _IS_PAST[shape]
    return Tokens(text, bounds[:-1], row, start, end, word, stem, is_number, is_past, head)

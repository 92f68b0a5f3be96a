"""Cuts a batch of texts into words with array operations, keeping each word's place."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
Indexes = NDArray[np.intp]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

THIS_COMPANY = "\x01"
"""Stands for the company that a verdict is about, where a clause names several."""
OTHER_COMPANY = "\x02"
END = "\x03"
"""A token that follows each text, so that no word has a neighbour in another text."""

_SPACE, _LETTER, _DIGIT, _MARK = range(4)
_MARKS = b",;:%()?$+-.'" + (THIS_COMPANY + OTHER_COMPANY + END).encode()
_KIND = np.zeros(256, np.uint8)
_KIND[ord("a") : ord("z") + 1] = _KIND[128:] = _LETTER
_KIND[ord("0") : ord("9") + 1] = _DIGIT
_KIND[list(_MARKS)] = _MARK
_LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_LOOKALIKES = {"’": "'", "−": "-", "–": "-", "€": "$", "£": "$", "¥": "$", "₹": "$"}
_LINK = re.compile(r"https?://\S+")
_MARGIN = f" {END}      "


@dataclass(frozen=True, slots=True)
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
    is_year: Mask
    is_past: Mask


def mix(first: Keys, second: Keys | int) -> Keys:
    """One key for an ordered pair. Keys are stored in models, so this must never change."""
    mixed = first * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(29)
    mixed += second
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return mixed


def firsts(row: Indexes) -> Mask:
    """Which items begin a run of equal rows."""
    first = np.ones(len(row), bool)
    np.not_equal(row[1:], row[:-1], out=first[1:])
    return first


@cache
def _fold(character: str) -> int:
    """The byte that stands for a character beyond ASCII."""
    plain = _LOOKALIKES.get(character) or unicodedata.normalize("NFKD", character.lower())[0]
    if plain.isascii():
        return ord(plain.lower())
    return 128 + ord(plain) % 128 if plain.isalpha() else ord(" ")


def _to_bytes(text: str) -> NDArray[np.uint8]:
    """One lower-case byte for each character."""
    folded = np.frombuffer(bytearray(text.encode("ascii", "replace").lower()), np.uint8)
    if not text.isascii():
        replaced = np.flatnonzero(folded == ord("?"))
        folded[replaced] = [_fold(text[place]) for place in replaced.tolist()]
    return folded


def _kinds(text: str, data: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The kind of each character. What a point, comma, dash or apostrophe is depends on context."""
    kind = np.frombuffer(bytearray(data).translate(_KIND.tobytes()), np.uint8)
    at = np.flatnonzero(kind == _MARK)
    mark, before, after = data[at], kind[at - 1], kind[at + 1]
    point, sign = mark == ord("."), (mark == ord("-")) | (mark == ord("+"))
    after_long_word = (before == _LETTER) & (kind[at - 3] == _LETTER) & (kind[at - 5] == _LETTER)
    full_stop = point & (after == _SPACE) & (after_long_word | (before == _DIGIT))
    doubtful = np.flatnonzero(point & ~full_stop & (after == _SPACE) & (kind[at - 2] == _LETTER))
    full_stop[doubtful] = [text[place + 2].isupper() for place in at[doubtful].tolist()]
    signed = sign & (before == _SPACE) & (after == _DIGIT) & (kind[at - 2] != _DIGIT)
    apostrophe = mark == ord("'")
    split_decimal = point & (before == _SPACE) & (kind[at - 2] == _DIGIT) & (after == _DIGIT)
    decimal = (point | (mark == ord(","))) & (before == _DIGIT) & (after == _DIGIT)
    kind[at[(point & ~full_stop) | (sign & ~signed) | apostrophe]] = _SPACE
    kind[at[apostrophe & (data[at - 1] == ord("n")) & (data[at + 1] == ord("t"))]] = _LETTER
    kind[at[decimal | split_decimal]] = _DIGIT
    kind[at[split_decimal] - 1] = _DIGIT
    return kind


def _packed(letters: bytes) -> int:
    return int.from_bytes(letters, "little")


def tokenize(texts: Sequence[str]) -> Tokens:
    """Cut all the texts at once."""
    text = " " * len(_MARGIN) + _MARGIN.join([*texts, "   "])
    if "://" in text:
        text = _LINK.sub(lambda link: " " * len(link[0]), text)
    sizes = np.fromiter(map(len, texts), np.intp, len(texts)) + len(_MARGIN)
    offsets = np.cumsum(sizes) - sizes + len(_MARGIN)
    data = _to_bytes(text)
    kind = _kinds(text, data)
    edges = np.flatnonzero((kind[1:] != kind[:-1]) | (kind[1:] == _MARK)) + 1
    kept = np.flatnonzero(kind[edges] != _SPACE)
    start, end = edges[kept], edges[kept + 1]
    counts = np.diff(np.searchsorted(start, offsets), append=len(start))
    row = np.repeat(np.arange(len(texts)), counts)

    size = end - start
    eight_bytes: Keys = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    head = eight_bytes[start]
    tail = eight_bytes[end - 8]
    is_number = kind[start] == _DIGIT
    century = head & np.uint64(0xFFFF)
    is_year = (size == 4) & ((century == _packed(b"19")) | (century == _packed(b"20")))
    head[is_number], size[is_number] = ord("0"), 1
    word = mix(head & _LOW_BYTES[np.minimum(size, 8)], np.where(size > 8, tail, np.uint64(0)))

    def ends_with(letters: bytes) -> Mask:
        ending: Mask = tail >> np.uint64(64 - 8 * len(letters)) == _packed(letters)
        return ending & (size > len(letters) + 2)

    is_past = ends_with(b"ed")
    plural = ends_with(b"s") & ~ends_with(b"ss")
    size = size - 3 * ends_with(b"ing") - 2 * is_past - plural - ends_with(b"es") - ends_with(b"e")
    stem = head & _LOW_BYTES[np.minimum(size, 8)]
    return Tokens(text, offsets, row, start, end, word, stem, is_number, is_year, is_past)


class KeyIndex:
    """Finds the places of many keys at once: a hash table with linear probing."""

    def __init__(self, keys: Keys) -> None:
        bits = (8 * len(keys) + 1).bit_length()
        self._shift = np.uint64(64 - bits)
        order = np.argsort(keys)
        ranks = np.arange(len(keys))
        homes = (keys[order] >> self._shift).astype(np.intp)
        self._slots = np.full((1 << bits) + len(keys) + 1, -1, np.int32)
        self._slots[np.maximum.accumulate(homes - ranks) + ranks] = order
        self._keys = np.append(keys, np.uint64(0))

    def find(self, keys: Keys) -> Indexes:
        """The place of each key among those indexed, or -1."""
        slot = (keys >> self._shift).view(np.intp)
        found = self._slots.take(slot).astype(np.intp)
        pending = np.flatnonzero((self._keys.take(found) != keys) & (found >= 0))
        step = 0
        while len(pending):
            step += 1
            found[pending] = tried = self._slots.take(slot[pending] + step)
            pending = pending[(self._keys.take(tried) != keys[pending]) & (tried >= 0)]
        return found

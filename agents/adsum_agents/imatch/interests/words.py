"""Turns texts into streams of words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

STOP_WORDS = frozenset(
    """
    a about above across after again against all almost along already also although always am
    among an and another any are around as at be because been before being below between both
    but by can cannot could did do does doing done down during e each eg either enjoy especially
    et etc even ever every few for from further g had has have having he her here hers him his
    how however i ie if in interest interested interests into is it its itself just keen least
    less like ll looking love m many may me might more moreover most much must my neither no nor
    not now of off often on once one only onto or other others our ours out over own per quite
    rather re s same several shall she should since so some still such t than that the their
    them then there thereby therefore these they this those though through thus to too toward
    towards under until up upon us use used uses using ve very via want was we well were what
    when where whereas whether which while who whom whose why will with within without would yet
    you your
    """.split()  # noqa: SIM905
)
_ENDINGS = re.compile(
    r"(?<=...)(?:i[sz]ations?|i[sz](?:e|ed|er|ing)|(?<=..)(?:at)?ions?|ing|ed|ly)$"
)
_DOUBLED = re.compile(r"([bdfgmnprt])\1$")
_PLAIN = bytes(
    byte if chr(byte).isalnum() or chr(byte) in "+#" else ord(" ") for byte in range(128)
).lower() + bytes(range(128, 256))
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_LATIN_ACCENTS = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Stream:
    """The words of some texts, in order and without stop words.

    Word `n` is `vocabulary[terms[n]]`, in the singular, and stands in text `texts[n]`.
    """

    terms: NDArray[np.int32]
    texts: NDArray[np.int32]
    vocabulary: dict[str, int]
    spellings: list[str]
    text_count: int


def singular(word: str) -> str:
    """Strip an English plural's ending."""
    if len(word) <= 3 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    return word[:-3] + "y" if word.endswith("ies") else word[:-1]


def stem(word: str) -> str:
    """Strip common English endings from a singular, so that "mined" meets "mining"."""
    word = _DOUBLED.sub(r"\1", _ENDINGS.sub("", word))
    if len(word) > 6 and word.endswith(("ate", "at")):
        return word[: word.rindex("at")]
    return word.removesuffix("e") if len(word) > 3 else word


def words(token: str) -> list[str]:
    """The words in a run of characters, without case or accents. Each ideograph is a word."""
    if token.isascii() and token.isalnum():
        return [] if token in STOP_WORDS else [token]
    if not token.isascii():
        plain = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", token.casefold()))
        spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)
        found = re.findall(f"[{_IDEOGRAPHS}]|[^ {_IDEOGRAPHS}]+", spaced)
    else:
        found = [token] if re.fullmatch(r"[a-z](\+\+|#)", token) else re.split("[+#]", token)
    return [word for word in found if word and word not in STOP_WORDS]


def tokens(text: str) -> list[bytes]:
    """A text cut at ASCII spaces and punctuation, which is far faster than a pattern."""
    return text.encode(errors="replace").translate(_PLAIN).split()


def phrase(text: str) -> tuple[str, ...]:
    """The words of a short text, in the singular."""
    return tuple(singular(word) for token in tokens(text) for word in words(token.decode()))


def read(texts: Iterable[str]) -> Stream:
    """Read texts. Each distinct token is analysed once."""
    token_ids: defaultdict[bytes, int] = defaultdict(count().__next__)
    seen: list[int] = []
    lengths = []
    for text in texts:
        found = tokens(text)
        seen += map(token_ids.__getitem__, found)
        lengths.append(len(found))
    vocabulary: dict[str, int] = {}
    spellings: list[str] = []
    parts: list[int] = []
    bounds = [0]
    for token in token_ids:
        for word in words(token.decode()):
            parts.append(vocabulary.setdefault(singular(word), len(vocabulary)))
            if len(vocabulary) > len(spellings):
                spellings.append(word)
        bounds.append(len(parts))
    ids = np.array(seen, np.int32)
    sizes = np.diff(bounds).astype(np.int32)[ids]
    offsets = np.array(bounds, np.int32)[ids] - (np.cumsum(sizes, dtype=np.int32) - sizes)
    terms = np.array(parts, np.int32)[np.repeat(offsets, sizes) + np.arange(sizes.sum())]
    owners = np.repeat(np.repeat(np.arange(len(lengths), dtype=np.int32), lengths), sizes)
    return Stream(terms, owners, vocabulary, spellings, len(lengths))

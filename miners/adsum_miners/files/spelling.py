"""When two texts in a file name the same item."""

import re
from collections.abc import Iterable, Mapping
from unicodedata import normalize

import numpy as np

from adsum_miners.jit import Array

_DIGIT = re.compile(r"\d")


def item_key(text: str) -> str:
    """The same for each way to type a name. In a code such as `M` or `85123a`, case counts."""
    text = " ".join(normalize("NFC", text).split())
    is_code = len(text) == 1 or (" " not in text and _DIGIT.search(text))
    return text if is_code else text.casefold()


def usual_spellings(labels: list[str], codes: Array) -> list[str]:
    """Each label in the spelling that is most common among `codes`."""
    joined = "".join(labels)
    if joined.isdigit():
        return labels
    plain = joined.isascii() and joined.isprintable() and "  " not in joined
    if plain and len(set(map(str.lower, labels))) == len(labels):
        return labels
    keys = list(map(item_key, labels))
    if len(set(keys)) == len(keys):
        return labels
    uses = np.bincount(codes + 1, minlength=len(labels) + 1)[1:].tolist()
    ranked = sorted(zip(uses, labels, keys, strict=True))
    usual = {key: label for _, label, key in ranked}
    return [usual[key] for key in keys]


def matched[T](names: Iterable[T], known: Mapping[str, object]) -> dict[T, str]:
    """For each name that is among the known texts in some spelling, that text."""
    spelled = {item_key(text): text for text in known}
    found = {n: str(n) if str(n) in known else spelled.get(item_key(str(n))) for n in names}
    return {name: text for name, text in found.items() if text is not None}

"""Finds the name that a sender may have meant."""

import difflib
from collections.abc import Callable, Iterable
from itertools import islice

_NAMES = 2000
"""The most that one name is compared with, and the comparisons allowed in each second."""


class Hints:
    """A comparison costs more than a delivery, so a flood of misdirected mail goes without."""

    def __init__(self, time: Callable[[], float]) -> None:
        self._time = time
        self._allowance: float = 2 * _NAMES
        self._at = time()

    def nearest(self, name: str, known: Iterable[str]) -> str | None:
        now = self._time()
        self._allowance = min(2 * _NAMES, self._allowance + (now - self._at) * _NAMES)
        self._at = now
        if self._allowance < 1:
            return None
        names = list(islice(known, _NAMES))
        self._allowance -= len(names)
        return next(iter(difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.7)), None)

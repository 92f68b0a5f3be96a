"""Cuts an article into sentences."""

import re
from itertools import pairwise
from typing import NamedTuple

from adsum_agents.goodnews.markup import blanked

_LONGEST = 800
"""A longer sentence is cut, since the work grows with the square of the names in it."""
_ABBREVIATIONS = ("[a-z]", "co|mr|ms|dr|st|no|rs|jr|vs", "inc|ltd|mrs", "corp|bros")
_NO_ABBREVIATION = "".join(rf"(?<!\b(?i:{words})\.)" for words in _ABBREVIATIONS)
_END = re.compile(
    rf"""[.!?\n](?:(?<!\n)(?=["”')]?\s){_NO_ABBREVIATION}["”')]?\s+(?=["“'(<$]?[A-Z])"""
    r"|(?<=\n)[ \t\r]*+(?:\n\s*|(?=[-*•] )))"
)


class Passage(NamedTuple):
    """A stretch of a text, without its markup. Marks may stand for the companies in it."""

    start: int
    text: str


def cuts(text: str) -> list[int]:
    """Where each sentence starts, and the last ends. "Inc." and an initial end none."""
    found = [0, *[end.end() for end in _END.finditer(text)], len(text)]
    for start, end in pairwise(found.copy()):
        while end - start > _LONGEST:
            start = text.rfind(" ", start, start + _LONGEST) + 1 or start + _LONGEST
            found.append(start)
    found.sort()
    return found


def sentences(text: str) -> list[Passage]:
    """Cut at full stops, empty lines, bullets and HTML's paragraphs."""
    text = blanked(text)
    parts = [Passage(start, text[start:end]) for start, end in pairwise(cuts(text))]
    return [part for part in parts if part.text.strip()]

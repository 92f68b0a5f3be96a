"""Cuts an article into sentences."""

import re

import msgspec

from adsum_agents.goodnews.markup import blanked

_LONGEST = 800
"""A longer sentence is cut, since the work grows with the square of the names in it."""
_ABBREVIATIONS = ("[a-z]", "co|mr|ms|dr|st|no|rs|jr|vs", "inc|ltd|mrs", "corp|bros")
_NO_ABBREVIATION = "".join(rf"(?<!\b(?i:{words})\.)" for words in _ABBREVIATIONS)
_END = re.compile(
    rf"""[.!?\n](?:(?<!\n)(?=["”')]?\s){_NO_ABBREVIATION}["”')]?\s+(?=["“'(<$]?[A-Z])"""
    r"|(?<=\n)[ \t\r]*+(?:\n\s*|(?=[-*•] )))"
)


class Passage(msgspec.Struct, gc=False):
    """A stretch of a text, without its markup. Marks may stand for the companies in it."""

    start: int
    text: str


def sentences(text: str) -> list[Passage]:
    """Cut at full stops, empty lines, bullets and HTML's paragraphs, but not after "Inc."."""
    text = blanked(text)
    found, start = [], len(text) - len(text.lstrip())
    for end in [*[end.end() for end in _END.finditer(text, start)], len(text)]:
        while end - start > _LONGEST:
            cut = text.rfind(" ", start, start + _LONGEST) + 1 or start + _LONGEST
            if not text[start:cut].isspace():
                found.append(Passage(start, text[start:cut]))
            start = cut
        if start < end or not found:
            found.append(Passage(start, text[start:end]))
        start = end
    return found

"""The error that every decoder raises, and the limits that they share."""

from collections.abc import Iterable
from typing import Self

MAX_SIZE = 1 << 20
"""The most bytes in an encoded message."""

MAX_DEPTH = 128
"""The most levels of parentheses or elements, one inside another."""


class ParseError(ValueError):
    """Input that is not well formed. `line` and `column` count from 1.

    Binary input is one line, whose columns are its bytes.
    """

    def __init__(self, problem: str, line: int = 1, column: int = 1) -> None:
        super().__init__(problem, line, column)
        self.problem = problem
        self.line = line
        self.column = column

    @classmethod
    def at(cls, text: str, position: int, problem: str) -> Self:
        """An error at an offset into `text`."""
        line = text.count("\n", 0, position) + 1
        return cls(problem, line, position - text.rfind("\n", 0, position))

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}: {self.problem}"


TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


def check_size(data: str | bytes) -> None:
    """Refuse input over `MAX_SIZE` before any of it is parsed."""
    size = len(data)
    if isinstance(data, str) and MAX_SIZE // 4 < size <= MAX_SIZE and not data.isascii():
        size = len(data.encode(errors="replace"))
    if size > MAX_SIZE:
        raise ParseError(f"the message is over the size limit of 1 MB ({MAX_SIZE:,} bytes)")


def excerpt(text: str, width: int = 40) -> str:
    """The start of a text, short enough for an error message."""
    return text if len(text) <= width else text[: width - 1] + "…"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a sentence about an unknown name: the nearest known one, if any is near."""
    from difflib import get_close_matches

    nearest = get_close_matches(excerpt(name, 80).lower(), list(known), n=1)
    return f" (did you mean {nearest[0]}?)" if nearest else ""

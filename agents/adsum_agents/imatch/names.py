"""Intentional names, which say what something is: `[service=printer [colour=yes]] [floor=3]`."""

import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

MAX_LENGTH, MAX_DEPTH = 2000, 10

_PAIR = re.compile(r"\s*\[([^\[\]<>=]+)(<=|>=|<|>|=)([^\[\]<>=]+)")
_CLOSE = re.compile(r"\s*\]\s*")
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Name:
    """Attribute and value pairs, each refined by a name of its own. Letter case is ignored.

    As a query, a name asks for each of its pairs and ignores the rest. There a value may be `*`,
    or end in `*`, and a number may be bounded, as in `[seats>=4]`.
    """

    pairs: tuple[tuple[str, str, str, Name], ...]

    @classmethod
    def parse(cls, text: str, query: bool = False) -> Self:
        """Read the bracketed form."""
        if len(text) > MAX_LENGTH:
            raise ValueError(f"a name can have at most {MAX_LENGTH} characters")
        name, end = cls._read(text, 0, query, MAX_DEPTH)
        if text[end:].strip() or not (name.pairs or query):
            raise _unreadable(text, end, "[attribute=value]")
        return name

    @classmethod
    def _read(cls, text: str, at: int, query: bool, depth: int) -> tuple[Self, int]:
        pairs = []
        while found := _PAIR.match(text, at):
            attribute, relation, value = (" ".join(p.casefold().split()) for p in found.groups())
            if not depth:
                raise ValueError(f"a name can be nested at most {MAX_DEPTH} deep")
            if not attribute or not value or (relation != "=" and _number(value) is None):
                raise _unreadable(text, at, "[attribute=value] or [attribute<number]")
            if not query and (relation != "=" or value.endswith("*")):
                raise ValueError(
                    f"only a query can have a wildcard or a bound: {found[0].strip()}]"
                )
            inner, at = cls._read(text, found.end(), query, depth - 1)
            if not (close := _CLOSE.match(text, at)):
                raise _unreadable(text, at, "]")
            pairs.append((attribute, relation, value, inner))
            at = close.end()
        return cls(tuple(pairs)), at

    def matches(self, name: Name) -> bool:
        """Whether this query finds a name."""
        return all(
            any(
                attribute == key and _holds(value, relation, wanted) and inner.matches(refinement)
                for key, _, value, refinement in name.pairs
            )
            for attribute, relation, wanted, inner in self.pairs
        )

    def paths(self) -> Iterator[tuple[str, ...]]:
        """Index keys. Every name that a query finds has all of the query's."""
        for attribute, relation, value, inner in self.pairs:
            yield (attribute,)
            if relation == "=" and not value.endswith("*"):
                yield attribute, value
                yield from ((attribute, value, *path) for path in inner.paths())

    def __str__(self) -> str:
        return " ".join(
            f"[{attribute}{relation}{value}{f' {inner}' if inner.pairs else ''}]"
            for attribute, relation, value, inner in self.pairs
        )


def _holds(value: str, relation: str, wanted: str) -> bool:
    if relation == "=":
        return value.startswith(wanted[:-1]) if wanted.endswith("*") else value == wanted
    number = _number(value)
    return number is not None and bool(_ORDER[relation](number, float(wanted)))


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _unreadable(text: str, at: int, expected: str) -> ValueError:
    return ValueError(f"cannot read the name {text!r}: expected {expected} at character {at + 1}")

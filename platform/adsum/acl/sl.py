"""The terms of FIPA's content language SL (SC00008), read from text and written as text.

A compound term is a tuple that starts with its operator: `(price book 12.5)` is
`("price", "book", Constant.of(12.5))`. Frames, sets, actions, connectives, quantifiers,
references and modal operators all have that one shape; `logic` gives them their meaning.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Self

from adsum.acl.errors import MAX_DEPTH, TOO_DEEP, ParseError
from adsum.acl.times import read_time, write_time
from adsum.acl.tokens import (
    SPACE,
    STRING_START,
    WORD,
    from_base64,
    is_plain_word,
    read_string,
    to_base64,
    write_string,
)


@dataclass(frozen=True, slots=True)
class Variable:
    """`?name`."""

    name: str


@dataclass(frozen=True, slots=True)
class Slot:
    """`:name`, which names the term after it in a frame."""

    name: str


class Quoted(str):
    """A text that is written in quotes. It equals the word with the same characters."""

    __slots__ = ()


@dataclass(frozen=True, slots=True, eq=False)
class Constant:
    """A number, truth value or time, and its spelling, which comparisons ignore."""

    value: bool | int | float | datetime
    text: str

    @classmethod
    def of(cls, value: bool | int | float | datetime) -> Self:
        """A constant in the usual spelling."""
        if isinstance(value, datetime):
            return cls(value, write_time(value))
        text = repr(value).lower()
        if "e" in text and isinstance(value, float):
            digits, _, exponent = text.partition("e")
            text = f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"
        return cls(value, {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(text, text))

    def _key(self) -> tuple[bool, object]:
        return isinstance(self.value, bool), self.value if self.value == self.value else "NaN"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())


type Term = str | bytes | Constant | Variable | Slot | tuple[Term, ...]

TRUE = Constant.of(True)
FALSE = Constant.of(False)
REFERENCES = ("iota", "any", "all")
AGGREGATES = ("set", "sequence")

_TOKEN = re.compile(rf"{SPACE}(?:(\()|(\))|({STRING_START})|({WORD}))")
_EARLY_END = re.compile(rf'\\"(?={SPACE}[:)])')
_NUMERIC = re.compile(
    r"(?P<time>[+-]?\d{8}T\d{9}Z?)|(?P<int>[+-]?\d{1,4000})|(?P<hex>[+-]?0[xX][0-9a-fA-F]{1,3000})"
    r"|(?P<float>[+-]?(?:\d++\.\d*+|\.\d++|\d++(?=[eE]))(?:[eE][+-]?\d++)?)",
    re.ASCII,
)
_NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
_LONG = 8192
_TIME_FROM_NOW = re.compile(r"[+-][0-9]{8}T")
_TRUTH = {"true": True, "false": False}


def parse(text: str) -> tuple[Term, ...]:
    """The expressions inside a content's outer parentheses. Raises `ParseError`."""
    enclosing: list[tuple[int, list[Term]]] = []
    terms: list[Term] = []
    atoms: dict[str, Term] = {}
    position = 0
    while token := _TOKEN.match(text, position):
        kind, position = token.lastindex, token.end()
        if kind == 1:
            enclosing.append((position - 1, terms))
            terms = []
            if len(enclosing) > MAX_DEPTH:
                raise ParseError.at(text, position - 1, TOO_DEEP)
        elif not enclosing:
            raise ParseError.at(text, token.start(kind or 0), "SL content starts with '('")
        elif kind == 4:
            word = token[4]
            terms.append(atoms.get(word) or atoms.setdefault(word, _atom(word)))
        elif kind == 3:
            value, position = read_string(text, token.start(3), _EARLY_END)
            data = None if token[3] == '"' else from_base64(value)
            terms.append(Quoted(value) if data is None else data)
        else:
            if terms and isinstance(terms[-1], Slot):
                raise ParseError.at(text, position - 1, "the last slot has no value")
            compound, terms = tuple(terms), enclosing.pop()[1]
            if enclosing:
                terms.append(compound)
            elif more := _TOKEN.match(text, position):
                start = more.start(more.lastindex or 0)
                raise ParseError.at(text, start, "text after the end of the content")
            elif not compound:
                raise ParseError.at(text, position - 1, "the content is empty")
            else:
                return compound
    if enclosing:
        raise ParseError.at(text, enclosing[-1][0], "this parenthesis is never closed")
    raise ParseError.at(text, len(text), "SL content starts with '('")


def _atom(word: str) -> Term:
    if word[0] in ":?" and len(word) > 1:
        return Slot(word[1:]) if word[0] == ":" else Variable(word[1:])
    if word in _NOT_FINITE:
        return Constant(_NOT_FINITE[word], word)
    if (truth := _TRUTH.get(word.lower())) is not None:
        return Constant(truth, word)
    numeric = _NUMERIC.fullmatch(word)
    if not numeric:
        return word
    if numeric["time"]:
        try:
            return Constant(read_time(word), word)
        except ValueError:
            return word
    if numeric["float"]:
        return Constant(float(word), word)
    return Constant(int(word, 16 if numeric["hex"] else 10), word)


def write(terms: Iterable[Term]) -> str:
    """The content that holds these expressions: the inverse of `parse`."""
    return f"({' '.join(map(write_term, terms))})"


def write_term(term: Term) -> str:
    """One term as text."""
    if isinstance(term, str):
        if isinstance(term, Quoted) or term in _NOT_FINITE or term.lower() in _TRUTH:
            return write_string(term)
        return term if is_plain_word(term) or term == "-" else write_string(term)
    if isinstance(term, tuple):
        return write(term)
    if isinstance(term, Slot):
        return ":" + term.name
    if isinstance(term, Constant):
        return term.text
    if isinstance(term, Variable):
        return "?" + term.name
    text = to_base64(term)
    return f'#{len(text)}"{text}'


# A question is read for its name, for its value, and again for its answer.
_recently_parsed, _last_long_parsed = lru_cache(maxsize=16)(parse), lru_cache(maxsize=1)(parse)


def expressions(text: str) -> tuple[Term, ...]:
    """As `parse`, but `(likes a b)` without its outer parentheses is one expression, not three."""
    cached = _recently_parsed if len(text) < _LONG else _last_long_parsed
    terms = parse(text) if _TIME_FROM_NOW.search(text) else cached(text)
    return (terms,) if len(terms) > 1 and isinstance(terms[0], str) else terms


def operator(term: Term) -> str | None:
    """The word that a compound term starts with, in lower case."""
    if isinstance(term, tuple) and term and isinstance(term[0], str):
        return term[0].lower()
    return None


def arguments(term: Term) -> tuple[list[Term], dict[str, Term]]:
    """What follows a compound term's operator: its positional arguments, and its slots."""
    positional: list[Term] = []
    named: dict[str, Term] = {}
    rest = iter(term[1:] if isinstance(term, tuple) else ())
    for part in rest:
        if isinstance(part, Slot):
            named[part.name] = next(rest, ())
        else:
            positional.append(part)
    return positional, named


def operands(term: Term, *operators: str, count: int = 2) -> tuple[Term, ...] | None:
    """The operands, if the term applies one of these operators to just `count` of them."""
    if isinstance(term, tuple) and len(term) == count + 1 and operator(term) in operators:
        return None if isinstance(term[1], Slot) else term[1:]
    return None


def as_text(term: Term) -> str:
    """A word or string as its characters, and any other term as it is written."""
    return str(term) if isinstance(term, str) else write_term(term)

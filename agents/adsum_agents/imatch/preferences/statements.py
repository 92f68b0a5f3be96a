"""What a person says that they prefer, as values and as text."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

Literals = tuple[tuple[str, bool], ...]

MAX_FEATURES = 12
"""The most features that one statement may name."""

_FILLER = re.compile(r"^(i )?prefer |,? ?all else (being )?equal|\.$")
_LEADING_CONDITION = re.compile(r"(?:if|when) (.+?)(?:,? then|[,:]) (?:(?:i )?prefer )?(.+)")
_NEGATION = re.compile(r"(?:not |no |without |non-|!)(.+)")
_KEYWORD = re.compile(r"(^| )(over|if|when|unless|and|or|not)( |$)|[>,!]")


def feature_name(text: str) -> str:
    """A feature's name, whatever its letter case and spacing."""
    return " ".join(text.casefold().split())


@dataclass(frozen=True)
class Statement:
    """Where `when` holds, an option with `better` beats the same option with each of those flipped.

    "Funded over remote" is `better=(("funded", True), ("remote", False))`.
    """

    better: Literals
    when: Literals = ()

    def __post_init__(self) -> None:
        names = [name for name, _ in self.better + self.when]
        if not self.better:
            raise ValueError("the two sides of a statement must differ")
        if len(names) > MAX_FEATURES:
            raise ValueError(f"a statement can name at most {MAX_FEATURES} features")
        for name in names:
            if not name or _KEYWORD.search(name) or name != feature_name(name):
                raise ValueError(
                    f"{name!r} is not a feature's name; a statement reads like "
                    "'funded over not funded' or 'funded over remote if abroad'"
                )
            if names.count(name) > 1:
                raise ValueError(f"{name!r} cannot be both a condition and what is compared")

    @classmethod
    def of(
        cls,
        better: Mapping[str, bool],
        worse: Mapping[str, bool] | None = None,
        when: Mapping[str, bool] | None = None,
    ) -> Self:
        """Build a statement. A feature that one side leaves out has the opposite value there."""
        good, bad, given = (
            {feature_name(name): value for name, value in (side or {}).items()}
            for side in (better, worse, when)
        )
        shared = dict(good.items() & bad.items())
        differing = {name: not value for name, value in bad.items()} | good
        return cls(
            tuple(sorted(item for item in differing.items() if item[0] not in shared)),
            tuple(sorted({*shared.items(), *given.items()})),
        )

    @classmethod
    def parse(cls, text: str, known: Collection[str] = ()) -> Self:
        """Read `A [and B] [over C [and D]] [if E [and F]]`, where each may start with `not`.

        "Unfunded" means "not funded" if `funded` is in the statement or among the `known` features.
        """
        sides = _sides(text)
        names = {*known, *(name for side in sides for name, _ in side)}
        try:
            return cls.of(*(_resolved(side, names) for side in sides))
        except ValueError as error:
            raise ValueError(f"cannot read {text!r}: {error}") from None

    @property
    def features(self) -> frozenset[str]:
        """Every feature that the statement names."""
        return frozenset(name for name, _ in self.better + self.when)

    def reversed(self) -> Statement:
        """The opposite preference, under the same condition."""
        return Statement(tuple((name, not value) for name, value in self.better), self.when)

    def __str__(self) -> str:
        gained = tuple(literal for literal in self.better if literal[1])
        lost = tuple(literal for literal in self.reversed().better if literal[1])
        if not (gained and lost):
            gained, lost = self.better, self.reversed().better
        condition = f" if {words(self.when)}" if self.when else ""
        return f"{words(gained)} over {words(lost)}{condition}"


def words(literals: Literals) -> str:
    """Literals as a person would say them."""
    return " and ".join(name if value else f"not {name}" for name, value in literals)


def named_in(text: str) -> set[str]:
    """The features that a statement's text names, before any "un" is read as "not"."""
    return {name for side in _sides(text) for name, _ in side}


def _sides(text: str) -> list[Literals]:
    """The better side, the worse side and the condition."""
    body = _FILLER.sub("", feature_name(text)).strip(" ,")
    if leading := _LEADING_CONDITION.fullmatch(body):
        condition, body = leading.groups()
    else:
        body, condition = _split(r",? (?:if|when) ", body)
    better, worse = _split(r" over | ?> ?", body)
    return [_literals(part) for part in (better, worse, condition)]


def _split(pattern: str, text: str) -> tuple[str, str]:
    first, *rest = re.split(pattern, text, maxsplit=1)
    return first, "".join(rest)


def _literals(text: str) -> Literals:
    parts = re.split(r",? and |, ?| & ", text) if text else []
    return tuple(
        (negated[1].strip(), False) if (negated := _NEGATION.fullmatch(part)) else (part, True)
        for part in parts
    )


def _resolved(literals: Literals, names: Collection[str]) -> dict[str, bool]:
    side: dict[str, bool] = {}
    for name, value in literals:
        if name.startswith("un") and name[2:] in names:
            name, value = name[2:], not value
        if side.setdefault(name, value) != value:
            raise ValueError(f"nothing is both {name} and not {name}")
    return side


@dataclass(frozen=True)
class Question:
    """A choice between two hypothetical options. Choosing the first affirms `statement`."""

    statement: Statement

    @property
    def first(self) -> str:
        """The first option, in words."""
        return words(self.statement.better)

    @property
    def second(self) -> str:
        """The second option, in words."""
        return words(self.statement.reversed().better)

    def answer(self, first: bool) -> Statement:
        """What choosing the first option, or else the second, says."""
        return self.statement if first else self.statement.reversed()

    def __str__(self) -> str:
        condition = f" and {words(self.statement.when)}" if self.statement.when else ""
        return f"All else equal{condition}, which is better: {self.first}, or {self.second}?"


class Contradiction(ValueError):
    """Some option would be better than itself. Without any one of `statements`, the rest agree."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self.statements = tuple(statements)
        listed = "; ".join(f"'{statement}'" for statement in self.statements)
        super().__init__(f"these statements contradict each other: {listed}")

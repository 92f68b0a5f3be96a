"""A consistent set of statements, and what follows from it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from adsum_agents.imatch.preferences import utility
from adsum_agents.imatch.preferences.rules import (
    BudgetSpent,
    Rule,
    bits,
    improving_chain,
    independent_groups,
    influences,
    union,
    value,
)
from adsum_agents.imatch.preferences.statements import (
    Question,
    Statement,
    feature_name,
    named_in,
)

Option = Iterable[str] | Mapping[str, bool]
"""The features that something has, or a mapping from features to whether it has them."""

MAX_STATEMENTS = 500


@dataclass(frozen=True)
class Comparison:
    """How two options compare.

    `first` and `second` are proved by the statements in `because`. With `same`, the options differ
    in no feature that matters; with `open`, the statements do not decide; with `unknown`, the
    search for a proof was cut short.
    """

    verdict: Literal["first", "second", "same", "open", "unknown"]
    because: tuple[Statement, ...] = ()


class Preferences:
    """Statements that hold all else being equal. Raises `Contradiction` if they cannot all hold.

    `features` adds features that no statement names yet, for `question` to ask about.
    """

    def __init__(
        self, statements: Iterable[Statement | str] = (), features: Iterable[str] = ()
    ) -> None:
        given = [statements] if isinstance(statements, str) else list(statements)
        if len(given) > MAX_STATEMENTS:
            raise ValueError(f"{len(given)} statements are more than the {MAX_STATEMENTS} allowed")
        extra = set(map(feature_name, features))
        known = extra.union(*(named_in(s) if isinstance(s, str) else s.features for s in given))
        self.statements = tuple(
            dict.fromkeys(Statement.parse(s, known) if isinstance(s, str) else s for s in given)
        )
        self.features = tuple(sorted(extra.union(*(s.features for s in self.statements))))
        self._bit = {name: 1 << index for index, name in enumerate(self.features)}
        self._rules = [Rule.of(statement, self._bit) for statement in self.statements]
        self._groups = independent_groups(self._rules)
        self._influences = influences(self._rules)
        self._factors = utility.build(self._rules)
        self._low = sum(min(factor.values.values()) for factor in self._factors)
        self._span = sum(max(factor.values.values()) for factor in self._factors) - self._low

    @property
    def groups(self) -> list[frozenset[str]]:
        """The named features, split so that no statement spans two groups."""
        return [
            frozenset(name for name, bit in self._bit.items() if bit & group)
            for group in self._groups
        ]

    def adding(self, *statements: Statement | str) -> Preferences:
        """These preferences and some more."""
        return Preferences((*self.statements, *statements), self.features)

    def utility(self, option: Option) -> int:
        """A number that is higher for the better option wherever the statements decide."""
        return value(self._factors, self._outcome(option))

    def score(self, option: Option) -> float:
        """The utility scaled from 0 to 1, to blend with other scores; 0.5 with no statements."""
        return (self.utility(option) - self._low) / self._span if self._span else 0.5

    def rank[T](self, things: Iterable[T], features: Callable[[T], Option]) -> list[T]:
        """The things from best to worst. Those of equal utility keep their order."""
        return sorted(things, key=lambda thing: -self.utility(features(thing)))

    def prefers(self, first: Option, second: Option) -> bool:
        """Whether the statements prove the first option better than the second."""
        verdict = self.compare(first, second).verdict
        if verdict == "unknown":
            raise ValueError("these options differ in too many linked features to settle by proof")
        return verdict == "first"

    def compare(self, first: Option, second: Option) -> Comparison:
        """Which option the statements prove better, if either."""
        one, other = self._outcome(first), self._outcome(second)
        if one == other:
            return Comparison("same")
        first_leads = value(self._factors, one) > value(self._factors, other)
        low, high = (other, one) if first_leads else (one, other)
        if (low ^ high) & ~union(rule.flips for rule in self._rules):
            return Comparison("open")
        needed = union(self._influences[bit] for bit in bits(low ^ high))
        because: list[Statement] = []
        cut_short = False
        for group in self._groups:
            rules = [rule for rule in self._rules if rule.flips & group & needed]
            factors = [factor for factor in self._factors if factor.scope & group]
            try:
                chain = improving_chain(rules, factors, low & group, high & group)
            except BudgetSpent:
                cut_short = True
                continue
            if chain is None:
                return Comparison("open")
            because += (rule.statement for rule in chain)
        if cut_short:
            return Comparison("unknown")
        return Comparison("first" if first_leads else "second", tuple(dict.fromkeys(because)))

    def question(self, skip: Iterable[Statement] = ()) -> Question | None:
        """The open question whose answer is expected to tell most, or None if none is left.

        Neither answer contradicts the statements. `skip` holds questions not to ask again.
        """
        from adsum_agents.imatch.preferences.questions import by_information

        skipped = {each for statement in skip for each in (statement, statement.reversed())}
        for candidate in by_information(self.features, self.statements):
            if candidate not in skipped and self._is_open(candidate):
                return Question(candidate)
        return None

    def learn(self, question: Question, first: bool) -> Preferences:
        """These preferences, after the first or else the second option was chosen."""
        return self.adding(question.answer(first))

    def _is_open(self, statement: Statement) -> bool:
        sides = (statement, statement.reversed())
        if self.compare(*(dict(side.better + side.when) for side in sides)).verdict != "open":
            return False
        try:
            for side in sides:
                self.adding(side)
        except ValueError:
            return False
        return True

    def _outcome(self, option: Option) -> int:
        if isinstance(option, Mapping):
            option = [name for name, present in option.items() if present]
        names = [option] if isinstance(option, str) else option
        return union(self._bit.get(feature_name(name), 0) for name in names)

    def __repr__(self) -> str:
        return f"Preferences({[str(statement) for statement in self.statements]})"

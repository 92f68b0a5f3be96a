"""Answers to SL queries, from a list of ground facts.

The world is closed: what the facts do not say is false, and a variable ranges over the terms
that the facts and the query mention. A modal formula, such as `(B i p)`, is a fact like any other.
"""

import operator as compare
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any

from adsum.acl import sl
from adsum.acl.errors import excerpt
from adsum.acl.facts import Facts, identity, places
from adsum.acl.sl import Constant, Term, Variable

MAX_STEPS = 500_000
"""The work that one query may take, counted in terms visited."""

Bindings = Mapping[Variable, Term]

_OPERAND_COUNTS = {"not": 1, "implies": 2, "equiv": 2, "forall": 2, "exists": 2, "=": 2}
_ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "<": compare.lt,
    ">": compare.gt,
    "<=": compare.le,
    "=<": compare.le,
    ">=": compare.ge,
}
_BINDERS = ("forall", "exists", *sl.REFERENCES)


class QueryError(ValueError):
    """A query with no answer. `code` is malformed, no-match, not-unique or too-costly."""

    def __init__(self, code: str, text: str) -> None:
        super().__init__(code, text)
        self.code = code
        self.text = text

    def __str__(self) -> str:
        return self.text


def holds(formula: Term, facts: Iterable[Term], *, max_steps: int = MAX_STEPS) -> bool:
    """Whether the facts make a formula true, for some value of any variable it leaves free."""
    with _searching(formula, facts, max_steps) as search:
        return search.has_solution(formula, {}, True)


def answer(reference: Term, facts: Iterable[Term], *, max_steps: int = MAX_STEPS) -> Term:
    """The value of `(iota term formula)`, `(any …)` or `(all …)`; the last is a `(set …)`."""
    if not _is_reference(reference):
        raise _malformed(reference, "(iota term formula), (any …) or (all …)")
    with _searching(reference, facts, max_steps) as search:
        return search.value(reference, {})


@contextmanager
def _searching(query: Term, facts: Iterable[Term], steps: int) -> Iterator[_Search]:
    try:
        yield _Search(query, facts if isinstance(facts, Facts) else Facts(facts), steps)
    except RecursionError:
        raise QueryError("too-costly", "the query is too long or too deeply nested") from None


def _malformed(term: Term, expected: str) -> QueryError:
    return QueryError("malformed", f"expected {expected}, not {excerpt(sl.write_term(term), 80)}")


def _is_reference(term: Term) -> bool:
    return sl.operands(term, *sl.REFERENCES) is not None


class _Search:
    """Backtracking search. Negation is pushed inwards, so that facts can bind the variables."""

    def __init__(self, query: Term, facts: Facts, steps: int) -> None:
        self.query = query
        self.facts = facts
        self.steps = steps
        self._domain: list[Term] | None = None

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise QueryError("too-costly", "the query needs too much work; narrow it down")

    def has_solution(self, formula: Term, bound: Bindings, truth: bool) -> bool:
        return next(self.solve(formula, bound, truth), None) is not None

    def solve(self, formula: Term, bound: Bindings, truth: bool) -> Iterator[Bindings]:
        """The ways to extend `bound` so that the formula has this truth value."""
        self.spend(1 + len(bound) // 8)
        name = sl.operator(formula) or ""
        parts = formula[1:] if isinstance(formula, tuple) else ()
        if len(parts) != _OPERAND_COUNTS.get(name, len(parts)):
            raise _malformed(formula, f"{_OPERAND_COUNTS[name]} operand(s) for {name}")
        if name == "not":
            yield from self.solve(parts[0], bound, not truth)
        elif name == "equiv":
            for first in (True, False):
                yield from self.all_of([(parts[0], first), (parts[1], first == truth)], bound)
        elif name in ("and", "or", "implies"):
            self.spend(len(parts))
            goals = [(part, truth) for part in parts]
            if name == "implies":
                goals[0] = parts[0], not truth
            if (name == "and") == truth:
                yield from self.all_of(goals, bound)
            else:
                for goal, wanted in goals:
                    yield from self.solve(goal, bound, wanted)
        elif name == ("exists" if truth else "forall"):
            yield from self.witnesses(parts[0], parts[1], bound, truth)
        elif truth and name != "forall":
            yield from self.atomic(formula, bound)
        else:
            for full in self.assignments(self.free(formula), bound):
                if not self.has_solution(formula, full, not truth):
                    yield full

    def all_of(self, goals: list[tuple[Term, bool]], bound: Bindings) -> Iterator[Bindings]:
        """Meet every goal, starting with those that can bind variables."""
        ordered = sorted(goals, key=lambda goal: self.lateness(*goal))

        def rest(index: int, so_far: Bindings) -> Iterator[Bindings]:
            if index == len(ordered):
                yield so_far
                return
            for more in self.solve(ordered[index][0], so_far, ordered[index][1]):
                yield from rest(index + 1, more)

        return rest(0, bound)

    def lateness(self, formula: Term, truth: bool) -> int:
        self.spend()
        if negated := sl.operands(formula, "not", count=1):
            return self.lateness(negated[0], not truth)
        name = sl.operator(formula)
        if truth == (name in ("forall", "implies", *_ORDERINGS)):
            return 2
        return 1 if name in ("=", "member") else 0

    def witnesses(self, name: Term, body: Term, bound: Bindings, truth: bool) -> Iterator[Bindings]:
        if not isinstance(name, Variable):
            raise _malformed(name, "a variable after the quantifier")
        outer = {name: bound[name]} if name in bound else {}
        inner = {variable: term for variable, term in bound.items() if variable != name}
        for found in self.solve(body, inner, truth):
            self.spend(1 + len(found) // 8)
            yield {variable: term for variable, term in found.items() if variable != name} | outer

    def atomic(self, formula: Term, bound: Bindings) -> Iterator[Bindings]:
        if formula in (sl.TRUE, sl.FALSE):
            yield from [bound] if formula == sl.TRUE else []
            return
        atom = (formula,) if isinstance(formula, str) else formula
        name = sl.operator(atom)
        if not name or not isinstance(atom, tuple) or _is_reference(atom):
            raise _malformed(formula, "a proposition")
        built_in = sl.operands(atom, "=", "member", *_ORDERINGS)
        needed = self.free(atom, opaque_only=not built_in or name not in _ORDERINGS)
        if built_in and name == "=" and self.free(built_in[1]) - bound.keys():
            atom = ("=", *reversed(built_in))
        if built_in:
            needed |= self.free(atom[2])
        for full in self.assignments(needed, bound):
            try:
                pattern = (atom[0], *(self.value(part, full) for part in atom[1:]))
            except QueryError as error:
                if error.code in ("no-match", "not-unique"):
                    continue  # A statement about something that does not exist is false.
                raise
            if built_in:
                yield from self.built_in(name, pattern[1], pattern[2], full)
                continue
            for fact in self.facts.candidates(pattern):
                if (found := self.match(pattern, fact, full, partly=True)) is not None:
                    yield found

    def built_in(self, name: str, left: Term, right: Term, bound: Bindings) -> Iterator[Bindings]:
        if name in _ORDERINGS:
            if isinstance(left, Constant) and isinstance(right, Constant):
                try:
                    ordered = _ORDERINGS[name](left.value, right.value)
                except TypeError:
                    ordered = False
                yield from [bound] if ordered else []
            return
        is_aggregate = isinstance(right, tuple) and sl.operator(right) in sl.AGGREGATES
        for value in [right] if name == "=" else sl.arguments(right)[0] if is_aggregate else []:
            if (found := self.match(left, value, bound, partly=False)) is not None:
                yield found

    def match(self, pattern: Term, term: Term, bound: Bindings, *, partly: bool) -> Bindings | None:
        """Bind variables so that the pattern is the term; `partly` lets frames omit slots."""
        self.spend(1 + len(bound) // 8)
        if isinstance(pattern, Variable):
            if pattern not in bound:
                return {**bound, pattern: term}
            pattern, partly = bound[pattern], False
        name = sl.operator(pattern)
        compound = isinstance(pattern, tuple) and isinstance(term, tuple)
        if not compound or name == "set" or (name == "agent-identifier" and not self.free(pattern)):
            return bound if self.identity(pattern) == self.identity(term) else None
        wanted, actual = places(pattern), places(term)
        self.spend((len(wanted) + len(actual)) // 4)
        left_out = actual.keys() - wanted.keys()
        if left_out and not (partly and all(isinstance(place, str) for place in left_out)):
            return None
        if name != sl.operator(term) or wanted.keys() - actual.keys():
            return None
        for place, part in wanted.items():
            found = self.match(part, actual[place], bound, partly=partly)
            if found is None:
                return None
            bound = found
        return bound

    def value(self, term: Term, bound: Bindings) -> Term:
        """A term with its bound variables and its references replaced by their values."""
        self.spend()
        if isinstance(term, Variable):
            return self.value(bound[term], {}) if term in bound else term
        if not isinstance(term, tuple):
            return term
        if not _is_reference(term):
            return tuple(self.value(part, bound) for part in term)
        own = self.free(term[1])
        kind, inner = sl.operator(term), {v: t for v, t in bound.items() if v not in own}
        found: dict[Hashable, Term] = {}
        for solution in self.solve(term[2], inner, True):
            for full in self.assignments(own, solution):
                each = self.value(term[1], full)
                found.setdefault(self.identity(each), each)
                if kind == "any":
                    return each
                if kind == "iota" and len(found) > 1:
                    raise QueryError("not-unique", "more than one thing fits the description")
        if kind == "all":
            return ("set", *found.values())
        if not found:
            raise QueryError("no-match", "nothing fits the description")
        return next(iter(found.values()))

    def free(self, term: Term, *, opaque_only: bool = False) -> set[Variable]:
        """A term's free variables, or just those in sets and references, which no match binds."""
        self.spend()
        if not isinstance(term, tuple):
            return {term} if isinstance(term, Variable) and not opaque_only else set()
        if binder := sl.operands(term, *_BINDERS):
            return self.free(binder[1]) - self.free(binder[0])
        opaque_only = opaque_only and sl.operator(term) != "set"
        return set().union(*(self.free(part, opaque_only=opaque_only) for part in term))

    def assignments(self, variables: set[Variable], bound: Bindings) -> Iterator[Bindings]:
        """Every way to give the unbound ones among these variables a value."""
        unbound = sorted((v for v in variables if v not in bound), key=lambda v: v.name)
        for values in product(self.domain() if unbound else (), repeat=len(unbound)):
            self.spend(1 + (len(bound) + len(unbound)) // 8)
            yield {**bound, **dict(zip(unbound, values, strict=True))} if unbound else bound

    def domain(self) -> Sequence[Term]:
        if self._domain is None:
            mentioned = (*self.facts.individuals(), *self.constants(self.query))
            self._domain = list({identity(term): term for term in mentioned}.values())
        self.spend(len(self._domain) // 64)
        return self._domain

    def constants(self, formula: Term) -> Iterator[Term]:
        """The terms without variables that a formula's predicates are applied to."""
        logical = sl.operator(formula) in ("and", "or", "not", "implies", "equiv", *_BINDERS)
        for part in places(formula).values():
            if logical or self.free(part) or _is_reference(part):
                yield from self.constants(part)
            else:
                yield part

    def identity(self, term: Term) -> Hashable:
        return identity(term, self.spend)

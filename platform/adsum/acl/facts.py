"""Ground facts, indexed for `logic`, and what it means for two terms to be the same."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from adsum.acl import sl
from adsum.acl.errors import excerpt
from adsum.acl.sl import Term, Variable


def places(term: Term) -> dict[int | str, Term]:
    """A compound term's arguments, by position or by the slot's name in lower case."""
    if isinstance(term, tuple) and sl.operator(term) is None:
        return dict(enumerate(term))
    positional, named = sl.arguments(term)
    found: dict[int | str, Term] = dict(enumerate(positional))
    return found | {name.lower(): value for name, value in named.items()}


def identity(term: Term, visit: Callable[[], None] = lambda: None) -> Hashable:
    """A value that is equal for terms that mean the same.

    The order of slots and of a set's members does not count, nor the case of an operator or a
    slot. An agent's identifier is its name.
    """
    visit()
    if not isinstance(term, tuple):
        return term
    name, parts = sl.operator(term), places(term)
    if name == "agent-identifier" and isinstance(parts.get("name"), str):
        return parts["name"]
    inner = {place: identity(part, visit) for place, part in parts.items()}
    return name, frozenset(inner.values() if name == "set" else inner.items())


def _has_variable(term: Term) -> bool:
    return any(map(_has_variable, term)) if isinstance(term, tuple) else isinstance(term, Variable)


class Facts:
    """A fixed list of facts. Pass one to many queries, and it is indexed only once."""

    def __init__(self, facts: Iterable[Term] = ()) -> None:
        self._by_predicate: dict[str, list[Term]] = defaultdict(list)
        self._by_argument: dict[str, dict[Hashable, list[Term]]] = {}
        for given in facts:
            fact = (given,) if isinstance(given, str) else given
            name = sl.operator(fact)
            if name is None or _has_variable(fact):
                shown = excerpt(sl.write_term(fact), 80)
                raise ValueError(f"a fact is a predicate with no variables, not {shown}")
            self._by_predicate[name].append(fact)

    def __iter__(self) -> Iterator[Term]:
        return (fact for facts in self._by_predicate.values() for fact in facts)

    def candidates(self, pattern: Term) -> Sequence[Term]:
        """The facts that may match a pattern, judging by its predicate and one plain argument."""
        name = sl.operator(pattern) or ""
        facts = self._by_predicate.get(name, [])
        for place, part in places(pattern).items():
            if len(facts) <= 1:
                break
            if not isinstance(part, (tuple, Variable)):
                facts = min(facts, self._index(name).get((place, part), []), key=len)
        return facts

    def _index(self, name: str) -> dict[Hashable, list[Term]]:
        if name not in self._by_argument:
            index = self._by_argument[name] = {}
            for fact in self._by_predicate[name]:
                for place, part in places(fact).items():
                    index.setdefault((place, identity(part)), []).append(fact)
        return self._by_argument[name]

    def individuals(self) -> Iterator[Term]:
        """Every argument of a fact, and every term inside one."""
        pending = [part for fact in self for part in places(fact).values()]
        for term in pending:
            yield term
            pending += places(term).values()

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsum.acl import sl
from adsum.acl.facts import Facts
from adsum.acl.logic import QueryError, answer, holds
from adsum.acl.sl import Variable

FACTS = sl.parse(
    """(raining (registered (server d1) (agent j))
        (price dune 12.5) (price emma 8) (price ulysses 20) (sold emma)
        (book :title Dune :year 1965 :tags (set sf used))
        (owns (agent-identifier :name i :addresses (sequence http://127.0.0.1:1/acc)) dune)
        (available-services j ((reserve-ticket train) (reserve automobile)))
        (B i (mammal shark)))"""
)


def term(text):
    return sl.parse(f"({text})")[0]


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        ("raining", True),
        ("(raining)", True),
        ("snowing", False),
        ("(registered (server d1) (agent j))", True),
        ("(registered (server d2) (agent j))", False),
        ("(price dune)", False),
        ('(PRICE "emma" 8.0)', True),
        ('(price emma "8")', False),
        ("(book :year 1965)", True),
        ("(book :tags (set used sf) :title Dune)", True),
        ("(book :tags (set sf))", False),
        ("(owns i dune)", True),
        ("(owns (agent-identifier :name i) dune)", True),
        ("(B i (mammal shark))", True),
        ("(mammal shark)", False),
        ("(forall ?x (implies (sold ?x) (exists ?p (and (< ?p 10) (price ?x ?p)))))", True),
        ("(= (iota ?p (price emma ?p)) 8)", True),
        ("(= (iota ?p (price nothing ?p)) 8)", False),
        ("(= (p :a 1) (p :a 1 :b 2))", False),
        ("(equiv snowing false)", True),
    ],
)
def test_holds(formula, truth):
    assert holds(term(formula), FACTS) is truth


@pytest.mark.parametrize(
    ("reference", "value"),
    [
        ("(iota ?x (available-services j ?x))", "((reserve-ticket train) (reserve automobile))"),
        ("(iota ?y (book :title Dune :year ?y))", "1965"),
        ("(iota ?n (owns (agent-identifier :name ?n) dune))", "i"),
        ("(any ?x (price ?x ?p))", "dune"),
        ("(all ?x (and (not (sold ?x)) (price ?x ?p)))", "(set dune ulysses)"),
        ("(all (sequence ?x ?p) (and (> ?p 15) (price ?x ?p)))", "(set (sequence ulysses 20))"),
        ("(all ?t (and (member ?t ?s) (book :tags ?s)))", "(set sf used)"),
        ("(all ?x (price ?x 0))", "(set)"),
        ("(iota ?x (= 5 ?x))", "5"),
    ],
)
def test_answer(reference, value):
    assert sl.write_term(answer(term(reference), FACTS)) == value


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("(iota ?x (price ?x ?p))", "not-unique"),
        ("(iota ?x (price ?x 0))", "no-match"),
        ("(any ?x (price ?x 0))", "no-match"),
        ("(price ?x 0)", "malformed"),
        ("(all ?x (not a b))", "malformed"),
        ("(all ?x (exists x a))", "malformed"),
        ("(all ?x 5)", "malformed"),
        ("(all ?a (not (p ?a ?b ?c ?d ?e ?f ?g ?h)))", "too-costly"),
        (
            "(all ?x40 (and (= ?x0 a) "
            + " ".join(f"(= ?x{n + 1} (f ?x{n} ?x{n}))" for n in range(40))
            + "))",
            "too-costly",
        ),
        ("(all ?x (and " + "raining " * 5000 + "))", "too-costly"),
    ],
    ids=lambda value: value[:30],
)
def test_queries_with_no_answer(query, code):
    with pytest.raises(QueryError) as raised:
        answer(term(query), FACTS, max_steps=50_000)
    assert raised.value.code == code


def test_facts_are_ground():
    with pytest.raises(ValueError, match="no variables"):
        Facts([term("(p ?x)")])


def test_a_join_uses_the_index():
    chain = Facts(("next", f"n{n}", f"n{n + 1}") for n in range(2000))
    found = answer(term("(all ?z (and (next ?x ?y) (next ?y ?z)))"), chain)
    assert len(found) - 1 == 1999


THINGS = ("a", "b", "c")
variables = st.sampled_from([Variable("x"), Variable("y")])
things = st.sampled_from(THINGS)
operands = things | variables
formulas = st.recursive(
    st.tuples(st.just("p"), operands) | st.tuples(st.sampled_from("r="), operands, operands),
    lambda inner: st.one_of(
        st.tuples(st.just("not"), inner),
        st.tuples(st.sampled_from(["and", "or", "implies", "equiv"]), inner, inner),
        st.tuples(st.sampled_from(["forall", "exists"]), variables, inner),
    ),
    max_leaves=6,
)


def by_definition(formula, facts, bound):
    """The textbook's truth conditions, with no search."""
    name, *parts = formula
    if name in ("forall", "exists"):
        cases = (by_definition(parts[1], facts, bound | {parts[0]: thing}) for thing in THINGS)
        return all(cases) if name == "forall" else any(cases)
    if name in ("p", "r", "="):
        values = [bound.get(part, part) for part in parts]
        return values[0] == values[1] if name == "=" else (name, *values) in facts
    a, b = (by_definition(part, facts, bound) for part in (parts[0], parts[-1]))
    return {"not": not a, "and": a and b, "or": a or b, "implies": b or not a, "equiv": a == b}[
        name
    ]


@settings(max_examples=300)
@given(
    formulas,
    st.lists(st.tuples(st.just("p"), things) | st.tuples(st.just("r"), things, things)),
)
def test_agrees_with_the_definition_of_truth(formula, facts):
    x, y = Variable("x"), Variable("y")
    facts = [*facts, *(("thing", thing) for thing in THINGS)]
    expected = {
        ("sequence", a, b)
        for a in THINGS
        for b in THINGS
        if by_definition(formula, facts, {x: a, y: b})
    }
    assert set(answer(("all", ("sequence", x, y), formula), facts)[1:]) == expected

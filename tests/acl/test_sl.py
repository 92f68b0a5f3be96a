from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsum.acl import sl
from adsum.acl.errors import ParseError
from adsum.acl.sl import Constant, Slot, Variable
from tests.acl.cases import each_case, texts, times, words

READERS = {
    "string": str,
    "integer": Constant.of,
    "boolean": Constant.of,
    "float": lambda text: Constant.of(float(text)),
    "date": lambda text: Constant.of(datetime.fromisoformat(text)),
    "bytes": lambda value: bytes.fromhex(value["hex"]),
}


def described(value):
    """The term for a constant or an aggregate, as the corpus describes one."""
    if "aggregate" in value:
        return (value["aggregate"], *map(described, value["items"]))
    return READERS[value["type"]](value["value"])


def holds_a_value(case):
    value = case.get("given", case.get("jade_reads")).get("slots", {}).get("value", {})
    differs = (
        "result",
        "byte-length-string",
        "hexadecimal",
        "too-large",
        "with-digit",
        "plus-sign",
    )
    return ("type" in value or "aggregate" in value) and not any(d in case["name"] for d in differs)


@each_case("sl", holds_a_value)
def test_reads_the_values_that_jade_writes(case):
    expected = described(case["given"]["slots"]["value"])
    assert sl.parse(case["data"].decode()) == (("holds", expected),)


@each_case("sl-input", holds_a_value)
def test_reads_values_as_jade_does(case):
    expected = described(case["jade_reads"]["slots"]["value"])
    assert sl.parse(case["data"].decode()) == (("holds", expected),)


@each_case("sl", lambda case: case["name"][:2] not in ("28", "39", "50"))
def test_prints_what_jade_prints(case):
    assert sl.write(sl.parse(case["data"].decode())) == case["data"].decode()


def test_the_full_language():
    text = "((forall ?x (implies (B i (p ?x)) (feasible (; (action i (a :n 0x1F)) (| b c))))))"
    action = (";", ("action", "i", ("a", Slot("n"), Constant.of(31))), ("|", "b", "c"))
    x = Variable("x")
    assert sl.parse(text) == (
        ("forall", x, ("implies", ("B", "i", ("p", x)), ("feasible", action))),
    )
    assert sl.write(sl.parse(text)) == text


def test_equality_of_constants():
    word, quoted, one, real, true, digits = sl.parse('(a "a" 1 1.0 true "1")')
    assert word == quoted
    assert one == real
    assert len({one, true, digits}) == 3


def test_floats_are_written_as_java_writes_them():
    assert sl.write(map(Constant.of, (1e21, 1.5e-7, 3.0))) == "(1.0E21 1.5E-7 3.0)"


constants = st.one_of(st.booleans(), st.integers(), st.floats(), times).map(Constant.of)
atoms = st.one_of(texts, st.binary(), constants, words.map(Variable))
terms = st.recursive(
    atoms,
    lambda inner: st.lists(inner, max_size=4).map(tuple) | st.tuples(words, words.map(Slot), inner),
    max_leaves=12,
)


@settings(max_examples=200)
@given(st.lists(terms, min_size=1, max_size=3))
def test_round_trip(content):
    assert sl.parse(sl.write(content)) == tuple(content)


@pytest.mark.parametrize(
    ("text", "column", "problem"),
    [
        ("", 1, "starts with"),
        ("a", 1, "starts with"),
        ("()", 2, "empty"),
        ("((a) (b", 6, "never closed"),
        ("((a :b))", 7, "no value"),
        ("(a) b", 5, "after the end"),
        ("(" * 100_000, 129, "nested"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_errors(text, column, problem):
    with pytest.raises(ParseError, match=problem) as raised:
        sl.parse(text)
    assert raised.value.column == column


@pytest.mark.parametrize(
    ("text", "operators"),
    [
        ("(registered (server d1) (agent j))", ["registered"]),
        ("(not (registered (server d1) (agent j)))", ["not"]),
        ("(= (iota ?x (services j ?x)) ((reserve train) (reserve plane)))", ["="]),
        ("((action j (reserve LHR, MUC, 27-sept-97)) (no-funds ac12345))", ["action", "no-funds"]),
        ("((query-if :sender j :receiver i) (unknown (ontology www)))", ["query-if", "unknown"]),
    ],
)
def test_outer_parentheses_may_be_left_out(text, operators):
    assert list(map(sl.operator, sl.expressions(text))) == operators

import random
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from adsum_agents.imatch.preferences import Contradiction, Preferences, Statement, utility

NAMES = [f"f{index}" for index in range(50)]


def option(number):
    return {name for index, name in enumerate(NAMES) if number >> index & 1}


def brute_graph(statements, count):
    """Every pair of outcomes that a statement orders, as edges from worse to better."""
    outcomes = np.arange(2**count)
    worse, better = [np.empty(0, int)], [np.empty(0, int)]
    for statement in statements:
        fits, changed = np.ones(len(outcomes), bool), outcomes.copy()
        for name, value in statement.better + statement.when:
            fits &= (outcomes >> NAMES.index(name) & 1) == value
        for name, _ in statement.better:
            changed ^= 1 << NAMES.index(name)
        better.append(outcomes[fits])
        worse.append(changed[fits])
    edges = np.concatenate(worse), np.concatenate(better)
    return coo_array((np.ones(len(edges[0])), edges), shape=(2**count, 2**count))


def brute_consistent(statements, count):
    return connected_components(brute_graph(statements, count), connection="strong")[0] == 2**count


@st.composite
def rule_sets(draw, most=12):
    count = draw(st.integers(1, most))
    dice = random.Random(draw(st.integers()))
    statements = []
    for _ in range(dice.randint(1, count + 4)):
        names = dice.sample(NAMES[:count], dice.randint(1, min(count, 4)))
        literals = [(name, dice.random() < 0.6) for name in names]
        cut = dice.randint(1, min(2, len(names)))
        statements.append(Statement.of(dict(literals[:cut]), when=dict(literals[cut:])))
    return count, statements, dice


def check_against_brute_force(count, statements, dice):
    try:
        taste = Preferences(statements, NAMES[:count])
    except Contradiction as contradiction:
        blamed = contradiction.statements
        assert set(blamed) <= set(statements)
        assert not brute_consistent(blamed, count)
        assert all(brute_consistent(rest, count) for rest in combinations(blamed, len(blamed) - 1))
        return
    graph = brute_graph(statements, count)
    worth = np.array([taste.utility(option(number)) for number in range(2**count)])
    assert (worth[graph.col] > worth[graph.row]).all()
    for low in dice.choices(range(2**count), k=4):
        above = breadth_first_order(graph.tocsr(), low, return_predecessors=False)[1:].tolist()
        for high in dice.choices(range(2**count), k=3) + dice.sample(above, min(3, len(above))):
            assert taste.prefers(option(high), option(low)) == (high in above)
            if high in above:
                proof = taste.compare(option(low), option(high))
                assert proof.verdict == "second"
                by_proof = brute_graph(proof.because, count).tocsr()
                assert high in breadth_first_order(by_proof, low, return_predecessors=False)


@settings(max_examples=150)
@given(rule_sets())
def test_agrees_with_brute_force_up_to_twelve_features(case):
    check_against_brute_force(*case)


@given(rule_sets(most=8))
def test_the_solver_for_wide_blocks_agrees_with_brute_force(case):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(utility, "QUICK_TABLE", 3)
        check_against_brute_force(*case)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("Funded over unfunded, all else equal", "funded over not funded"),
        ("I prefer funded.", "funded over not funded"),
        ("no exams", "not exams over exams"),
        ("funded > remote", "funded over remote"),
        ("if abroad, prefer funded over remote", "funded over remote if abroad"),
        ("small group over not small group when not paid", None),
        ("paid and near over paid and not near", "near over not near if paid"),
        ("a and b over c", None),
    ],
)
def test_statements_are_read_as_people_write_them(text, meaning):
    statement = Statement.parse(text)
    assert str(statement) == (meaning or text.replace("when", "if"))
    assert Statement.parse(str(statement)) == statement


@pytest.mark.parametrize(
    "text", ["", "a over a", "a over", "a over b over c", "a or b", "a if a", "a and not a", "a if"]
)
def test_nonsense_is_refused(text):
    with pytest.raises(ValueError, match="cannot read"):
        Preferences([text])


def test_a_contradiction_names_only_its_causes():
    with pytest.raises(Contradiction) as caught:
        Preferences(["a over b", "quiet", "b over c", "a over d", "c over a"])
    assert list(map(str, caught.value.statements)) == ["a over b", "b over c", "c over a"]


def test_independent_features_form_groups_and_stay_undecided():
    taste = Preferences(["funded", "remote over unfunded", "quiet"])
    assert set(taste.groups) == {frozenset({"funded", "remote"}), frozenset({"quiet"})}
    assert taste.compare({"funded"}, {"quiet"}).verdict == "open"
    assert taste.compare({"Funded", "blue"}, {"funded": True, "quiet": False}).verdict == "same"
    assert taste.rank(["", "quiet funded", "quiet"], str.split) == ["quiet funded", "quiet", ""]
    assert 0 <= taste.score([]) < taste.score(["quiet"]) <= 1


LINKS = list(pairwise(NAMES))
FIFTY = {
    "conditions": [f"{b} if {a}" for a, b in LINKS] + [f"not {b} if not {a}" for a, b in LINKS],
    "trade-offs": [f"{a} over {b}" for a, b in LINKS] + NAMES,
    "both": [f"{a} over {b}" for a, b in LINKS] + ["f49 if f3", "not f49 if not f3"],
}


@pytest.mark.parametrize("kind", FIFTY)
def test_fifty_linked_features_honour_every_statement(kind):
    taste, dice = Preferences(FIFTY[kind]), random.Random(1)
    for statement in taste.statements:
        for _ in range(10):
            rest = {name: dice.random() < 0.5 for name in NAMES} | dict(statement.when)
            better, worse = rest | dict(statement.better), rest | dict(statement.reversed().better)
            assert taste.utility(better) > taste.utility(worse)
        assert taste.prefers(better, worse)


def test_a_contradiction_through_fifty_features_is_found():
    with pytest.raises(Contradiction) as caught:
        Preferences([*FIFTY["trade-offs"][:49], "f49 over f0", "f7 over extra"])
    assert len(caught.value.statements) == 50


def test_questions_recover_a_hidden_order_without_asking_what_is_known():
    hidden = {"funded": 9, "remote": -5, "famous": 3, "near": 2, "small": 1}
    taste, asked = Preferences(features=hidden), 0
    while question := taste.question():
        gain = sum(hidden[name] * (1 if has else -1) for name, has in question.statement.better)
        taste, asked = taste.learn(question, first=gain > 0), asked + 1
    assert taste.rank(hidden, lambda name: [name]) == sorted(hidden, key=hidden.get, reverse=True)
    assert asked < 15  # there are five features and ten pairs


def test_the_question_is_about_what_is_least_known():
    taste = Preferences(["a", "b", "a over b"], features=["c"])
    question = taste.question()
    assert str(question) == "All else equal, which is better: c, or not c?"
    assert taste.question(skip=[question.statement]) != question
    assert Preferences(["a", "b", "a over b"]).question() is None


def test_a_condition_prompts_the_question_of_its_opposite():
    taste = Preferences(["abroad", "funded if abroad", "abroad over funded"])
    assert str(taste.question().statement) == "funded over not funded if not abroad"

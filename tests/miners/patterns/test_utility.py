import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from adsum_miners import ResultTooLarge, utility
from tests.miners.patterns.oracles import by_itemset, check_cancel, occurring, read_utilities

BASKETS = st.lists(st.dictionaries(st.integers(0, 6), st.integers(1, 4), max_size=6), max_size=8)
AMOUNTS = st.lists(st.integers(-3, 9), min_size=7, max_size=7).map(lambda v: dict(enumerate(v)))
MEASURES = st.sampled_from(["profit", "revenue", "support", "function", "bounded"])
# The database of Philip, Cherickal and Philipose's paper.
STORE = list(map(set, ["fabdhj", "aehj", "caigjed", "efg", "idbeg", "e", "digafb", "befghi"]))


def options(measure, amounts):
    """What to pass to `utility`, and the same measure as a plain function."""

    def profit(items, baskets):
        return sum(basket[item] * amounts[item] for basket in baskets for item in items)

    def gains(items, baskets):
        return sum(max(0, count * amounts[item]) for b in baskets for item, count in b.items())

    return {
        "profit": ({"profits": amounts}, profit),
        "revenue": ({"prices": amounts}, lambda i, b: sum(map(amounts.get, i)) * len(b)),
        "support": ({"measure": "support"}, lambda items, baskets: len(baskets)),
        "function": ({"measure": profit}, profit),
        "bounded": ({"measure": profit, "upper_bound": gains}, profit),
    }[measure]


@pytest.mark.usefixtures("engine")
class TestAgainstBruteForce:
    @given(BASKETS, AMOUNTS, MEASURES, st.none() | st.integers(-5, 40), st.data())
    def test_threshold(self, baskets, amounts, measure, floor, data):
        asked, function = options(measure, amounts)
        least, shortest = data.draw(st.integers(1, 2)), data.draw(st.integers(1, 3))
        longest = data.draw(st.integers(shortest, 7))
        limits = {"min_count": least, "min_length": shortest, "max_length": longest}
        found = utility(baskets, min_utility=floor, **asked, **limits)
        wanted = [
            (tuple(sorted(items)), function(items, holders), len(holders))
            for items, holders in occurring(baskets).items()
            if len(holders) >= least and shortest <= len(items) <= longest
            if floor is None or function(items, holders) >= floor
        ]
        assert list(found) == sorted(wanted, key=lambda row: (-row[1], len(row[0]), row[0]))

    @given(BASKETS, AMOUNTS, MEASURES, st.integers(1, 12), st.booleans())
    def test_best(self, baskets, amounts, measure, top, per_length):
        asked, function = options(measure, amounts)
        every = {items: function(items, held) for items, held in occurring(baskets).items()}
        found = utility(baskets, top=top, per_length=per_length, **asked)
        assert found.to_dict().items() <= every.items()
        for lengths in ([n] for n in range(1, 8)) if per_length else [range(1, 8)]:
            wanted = sorted(
                (u for items, u in every.items() if len(items) in lengths), reverse=True
            )
            assert [row.utility for row in found if len(row.items) in lengths] == wanted[:top]


class TestThePapersExamples:
    def test_support(self):
        assert utility(STORE, "support").to_dict()[frozenset("aj")] == 3
        assert [row.items for row in utility(STORE, "support", min_utility=5)] == [("e",), ("g",)]

    def test_a_binary_function_mines_frequent_itemsets(self):
        found = utility(STORE, lambda items, baskets: len(baskets) >= 5, min_utility=1)
        assert found.to_dict() == {frozenset("e"): 1, frozenset("g"): 1}

    def test_revenue(self):
        prices = dict.fromkeys("abcdefghij", 2) | {"e": 1}
        assert utility(STORE, prices=prices).to_dict()[frozenset("efg")] == 10

    def test_own_brand(self):
        own = set("abcd")

        def bought_among_brands(items, baskets):
            return sum(len(b - own) > len(b & own) for b in baskets) if items <= own else 0

        def bought_among_own(items, baskets):
            return 0 if items & own else sum(len(b & own) >= len(b - own) for b in baskets)

        gaps = utility(STORE, bought_among_brands, top=3, upper_bound=bought_among_brands)
        assert gaps.to_dict() == {frozenset("a"): 2, frozenset("b"): 2, frozenset("d"): 2}
        best = utility(STORE, bought_among_own, top=1)
        assert list(best) == [(("f",), 2, 4)]


def test_an_upper_bound_saves_calls():
    calls = []

    def support(items, baskets):
        calls.append(items)
        return len(baskets)

    best = utility(STORE, support, top=3, upper_bound=lambda items, baskets: len(baskets))
    assert best.utilities.tolist() == [6, 5, 4]
    assert len(calls) < len(occurring(STORE)) / 10


def test_money_adds_up_exactly():
    found = utility([["a"]] * 3, prices={"a": 0.7}, min_utility=2.1)
    assert list(found) == [(("a",), 2.1, 3)]


def test_repeats_add_up_as_quantities_but_count_once():
    baskets = [["a", "a", None], [("a", 2), ("a", 3)]]
    assert list(utility(baskets, profits={"a": 10})) == [(("a",), 70, 2)]
    assert list(utility(baskets, prices={"a": 10})) == [(("a",), 20, 2)]


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame])
def test_frames(table):
    wanted = list(utility([{"a": 3, "b": 1}, {"b": 1}]))
    assert list(utility(table({"a": [3, 0], "b": [1, 1]}))) == wanted
    long = table({"order": [7, 9, 7, 9], "sku": ["a", "b", "b", None], "n": [3, 1, 1, None]})
    assert list(utility(long, basket="order", item="sku", value="n")) == wanted
    supports = utility(table({"a": [3, 0], "b": [1, 1]}), "support").to_dict()
    assert supports == {frozenset("a"): 1, frozenset("b"): 2, frozenset("ab"): 1}


@pytest.mark.parametrize("matrix", [np.array, sparse.csr_array])
def test_matrices(matrix):
    assert list(utility(matrix([[3, 1], [0, 1]]))) == list(utility([{0: 3, 1: 1}, {1: 1}]))


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"prices": {"a": 1}}, "item 'b' has no price"),
        ({"measure": "revenue"}, "needs prices"),
        ({"measure": "fame"}, "support, not 'fame'"),
        ({"min_utility": float("nan")}, "min_utility must be a number"),
        ({"min_support": 0}, "min_support must be above 0 and at most 1"),
        ({"top": 0}, "top must be a whole number"),
        ({"measure": lambda items, baskets: None}, "a utility must be a number"),
        ({"measure": lambda i, b: 2, "upper_bound": lambda i, b: 1}, "above its bound"),
    ],
)
def test_bad_options(asked, message):
    with pytest.raises(ValueError, match=message):
        utility([["a", "b"]], **asked)


@pytest.mark.parametrize("asked", [{"measure": "support"}, {"min_utility": 20}])
def test_a_huge_result_is_refused_but_its_best_are_found(asked):
    with pytest.raises(ResultTooLarge, match="top or max_length"):
        utility([range(40)], **asked)
    assert len(utility([range(40)], top=100, **asked)) == 100
    assert len(utility([range(40)], per_length=True, **asked)) in (40, 21)


def test_a_function_that_would_never_finish_is_refused():
    with pytest.raises(ValueError, match="upper_bound, min_count or max_length"):
        utility([range(40)], lambda items, baskets: len(items), top=1)


def test_a_result_past_the_memory_budget_is_refused(monkeypatch):
    monkeypatch.setenv("ADSUM_MEMORY_MB", "8")
    with pytest.raises(ResultTooLarge):
        utility([range(200)], max_length=3)


def test_many_different_items():
    assert not utility([[i] for i in range(100_000)], "support", min_utility=2)


def test_cancel():
    draw = random.Random(1)
    baskets = [draw.sample(range(100), 80) for _ in range(500)]
    check_cancel(
        lambda progress: utility(baskets, "support", top=5, min_length=20, progress=progress)
    )


def test_spmf_example(data, expected):
    baskets = read_utilities(data / "mining" / "DB_Utility.txt")
    for task, asked in (("utility", {"min_utility": 30}), ("top", {"top": 8})):
        wanted = by_itemset(expected("DB_Utility.txt", task)["patterns"])
        assert utility(baskets, **asked).to_dict() == wanted


@pytest.mark.parametrize("name", ["chess_utility.txt", "foodmart_utility.txt"])
def test_agreed_answers(data, expected, name):
    baskets = read_utilities(data / "mining" / name)
    wanted = expected(name, "hui")
    found = utility(baskets, min_utility=wanted["min_utility"])
    assert (len(found), found.utilities.sum()) == (wanted["count"], wanted["sum_utility"])
    wanted = expected(name, "topk")
    assert utility(baskets, top=wanted["k"]).utilities.tolist() == wanted["utilities"]

import math
import random
from fractions import Fraction
from itertools import islice, product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from adsum_miners import ResultTooLarge, most_probable, support_distribution, uncertain
from tests.miners.patterns.oracles import by_itemset, check_cancel, occurring, read_probabilities

CHANCES = st.sampled_from([Fraction(tenths, 10) for tenths in (0, 1, 3, 5, 8, 10)])
BASKETS = st.lists(st.dictionaries(st.integers(0, 4), CHANCES, max_size=4), max_size=7)
# Table 15.4 of the text on probabilistic frequent itemsets.
TABLE = [
    {"A": 0.8, "B": 0.2, "D": 0.5, "F": 1.0},
    {"B": 0.1, "C": 0.7, "D": 1.0, "E": 1.0, "G": 0.1},
    {"A": 0.5, "D": 0.2, "F": 0.5, "G": 1.0},
    {"D": 0.8, "E": 0.2, "G": 0.9},
    {"C": 1.0, "D": 0.5, "F": 0.8, "G": 1.0},
    {"A": 1.0, "B": 0.2, "C": 0.1},
]


def worlds(baskets):
    """The exact distribution of each itemset's support, from every possible world."""
    found = {}
    for items, holders in occurring(baskets).items():
        found[items] = shares = [0] * (len(baskets) + 1)
        chances = [math.prod(basket[item] for item in items) for basket in holders]
        for world in product((0, 1), repeat=len(chances)):
            odds = (p if held else 1 - p for p, held in zip(chances, world, strict=True))
            shares[sum(world)] += math.prod(odds)
    return found


def approximately(figures):
    return pytest.approx({items: float(figure) for items, figure in figures.items()}, rel=1e-9)


@pytest.mark.usefixtures("engine")
class TestAgainstPossibleWorlds:
    @given(BASKETS, st.integers(1, 20), st.integers(1, 2), st.integers(2, 4))
    def test_expected_support(self, baskets, tenths, shortest, longest):
        means = {i: sum(n * p for n, p in enumerate(d)) for i, d in worlds(baskets).items()}
        wanted = {
            i: mean
            for i, mean in means.items()
            if mean * 10 >= tenths and shortest <= len(i) <= longest
        }
        found = uncertain(baskets, min_count=tenths / 10, min_length=shortest, max_length=longest)
        assert found.to_dict() == approximately(wanted)

    @given(BASKETS, st.integers(1, 4), CHANCES.filter(bool), st.integers(1, 4))
    def test_frequentness(self, baskets, count, least, longest):
        tails = {items: sum(shares[count:]) for items, shares in worlds(baskets).items()}
        wanted = {items: p for items, p in tails.items() if p >= least and len(items) <= longest}
        asked = {"min_count": count, "min_probability": least, "max_length": longest}
        assert uncertain(baskets, **asked).to_dict() == approximately(wanted)
        assert uncertain(baskets, top=99, **asked).to_dict() == approximately(wanted)


@given(BASKETS, st.integers(1, 4), st.integers(1, 6))
def test_incremental_output_is_in_order_of_probability(baskets, count, top):
    tails = {items: sum(shares[count:]) for items, shares in worlds(baskets).items()}
    found = list(most_probable(baskets, min_count=count))
    wanted = {items: p for items, p in tails.items() if p}
    assert {frozenset(row.items): row.probability for row in found} == approximately(wanted)
    probabilities = [row.probability for row in found]
    assert probabilities == sorted(probabilities, reverse=True)
    assert (
        uncertain(baskets, min_count=count, top=top).probabilities.tolist() == probabilities[:top]
    )


@given(BASKETS)
def test_whole_distribution(baskets):
    for items, shares in islice(worlds(baskets).items(), 5):
        found = support_distribution(baskets, items)
        assert found.probabilities.tolist() == pytest.approx(list(map(float, shares)))


def test_table_15_4():
    assert uncertain(TABLE, min_count=3).to_dict() == {frozenset("D"): 3, frozenset("G"): 3}
    g, d = uncertain(TABLE, min_count=3, min_probability=0.5)
    assert (g.items, round(g.probability, 2)) == (("G",), 0.91)
    assert (d.items, round(d.probability, 2)) == (("D",), 0.71)
    assert support_distribution(TABLE, "D").at_least(4) == pytest.approx(0.29)


@pytest.mark.parametrize("count", [1, 700, 980, 1000, 1100, 1400, 1700])
def test_long_distributions_keep_their_precision_far_into_the_tail(count):
    baskets = [{"a": 0.5}] * 2000
    wanted = pytest.approx(stats.binom.sf(count - 1, 2000, 0.5), rel=1e-9, abs=0)
    assert next(most_probable(baskets, min_count=count)).probability == wanted
    assert uncertain(baskets, min_count=count, min_probability=1e-250)[0].probability == wanted
    assert support_distribution(baskets, "a").at_least(count) == wanted


def test_support_is_exact_and_empty_baskets_count():
    baskets = [{"a": 1, "b": 1}] * 7 + [{}] * 18
    for asked in ({}, {"min_probability": 1}, {"top": 9}):
        assert len(uncertain(baskets, 0.28, **asked)) == 3
        assert len(uncertain(baskets, 0.29, **asked)) == 0


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame])
def test_frames(table):
    wanted = uncertain(TABLE, min_count=1).to_dict()
    assert uncertain(table(TABLE), min_count=1).to_dict() == approximately(wanted)
    rows = [{"t": t, "i": i, "p": p} for t, basket in enumerate(TABLE) for i, p in basket.items()]
    found = uncertain(table(rows), min_count=1, basket="t", item="i", value="p")
    assert found.to_dict() == approximately(wanted)
    assert found.to_polars().to_dicts() == list(found.dicts())


@pytest.mark.parametrize(
    ("baskets", "asked", "message"),
    [
        ([{"a": 80}], {"min_count": 1}, "80 for 'a' in basket 0 is no probability"),
        ([{"a": np.nan}], {"min_count": 1}, "not a finite number"),
        ([{"a": "often"}], {"min_count": 1}, "must be a number"),
        ([[("a", 0.5), ("a", 0.6)]], {"min_count": 1}, "second probability"),
        (TABLE, {"min_support": 0}, "min_support must be above 0 and at most 1"),
        (TABLE, {"min_support": 2, "top": 1}, "min_support must be above 0 and at most 1"),
        (TABLE, {"min_count": 1, "min_probability": 0}, "min_probability must be above 0"),
        (TABLE, {"min_count": 1.5, "top": 1}, "whole number"),
    ],
)
def test_bad_input(baskets, asked, message):
    with pytest.raises(ValueError, match=message):
        uncertain(baskets, **asked)


@pytest.mark.parametrize("asked", [{}, {"min_probability": 0.5}])
def test_a_huge_result_is_refused_but_its_best_are_found(asked):
    with pytest.raises(ResultTooLarge, match="top or max_length"):
        uncertain([range(40)], min_count=1, **asked)
    assert len(uncertain([range(40)], min_count=1, top=100, **asked)) == 100


@pytest.mark.parametrize("asked", [{}, {"top": 10**7}])
def test_cancel(asked):
    draw = random.Random(1)
    baskets = [dict.fromkeys(draw.sample(range(100), 80), 0.9) for _ in range(2000)]
    check_cancel(lambda progress: uncertain(baskets, 0.1, progress=progress, **asked))


def test_spmf_example(data, expected):
    found = uncertain(read_probabilities(data / "mining" / "contextUncertain.txt"), min_count=0.1)
    wanted = by_itemset(expected("contextUncertain.txt", "expected")["patterns"])
    assert found.to_dict() == approximately(wanted)


def test_agreed_answer(data, expected):
    baskets = read_probabilities(data / "mining" / "mushroom_uncertain.txt")
    wanted = expected("mushroom_uncertain.txt", "unc")
    found = uncertain(baskets, min_count=wanted["min_expected_support"])
    assert len(found) == wanted["count"]
    assert found.expected_supports.sum() == pytest.approx(wanted["sum_support"], abs=1e-3)
    likely = uncertain(baskets, min_count=2000, min_probability=0.01)
    best = uncertain(baskets, min_count=2000, top=len(likely))
    assert best.to_dict() == approximately(likely.to_dict())

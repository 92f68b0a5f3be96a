"""Every itemset algorithm against brute force, with and without constraints."""

from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum_miners import Limit, itemsets
from adsum_miners.frequent import workspace
from adsum_miners.frequent.api import ALGORITHMS, KINDS
from tests.miners.itemsets.oracles import (
    as_dict,
    brute_itemsets,
    random_baskets,
    small_baskets,
)

pytestmark = pytest.mark.usefixtures("run_mode")

some_items = st.lists(st.integers(0, 7), max_size=2, unique=True)
tenths = st.integers(-10, 30).map(lambda tenths: Fraction(tenths, 10))
AGGREGATES = {"sum": sum, "min": min, "max": max, "mean": lambda xs: sum(xs) / len(xs)}


def ranked(counts):
    rows = [(tuple(sorted(items)), count) for items, count in counts.items()]
    return sorted(rows, key=lambda row: (-row[1], len(row[0]), row[0]))


def rows_of(result):
    return [(row.items, row.count) for row in result]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@given(small_baskets, st.integers(1, 4), st.sampled_from(KINDS))
def test_matches_brute_force_in_order(algorithm, baskets, least, kind):
    result = itemsets(baskets, min_count=least, algorithm=algorithm, kind=kind)
    expected = ranked(brute_itemsets(baskets, least, kind))
    assert rows_of(result) == expected
    assert result.counts.tolist() == [count for _, count in expected]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("seed", range(3))
def test_baskets_that_span_many_words(algorithm, seed, run_mode):
    baskets = random_baskets(seed, *((200, 8) if run_mode == "plain" else (3000, 14)))
    for kind in KINDS if algorithm == "auto" else ["all"]:
        for least in (2, 40):
            result = itemsets(baskets, min_count=least, algorithm=algorithm, kind=kind)
            assert as_dict(result) == brute_itemsets(baskets, least, kind)


@pytest.mark.parametrize("algorithm", ["auto", "apriori"])
@pytest.mark.parametrize("kind", KINDS)
@given(
    small_baskets, st.integers(1, 3), st.integers(1, 5), st.integers(0, 4), some_items, some_items
)
def test_lengths_required_and_excluded(
    algorithm, kind, baskets, least, low, more, required, excluded
):
    excluded = set(excluded) - set(required)
    result = itemsets(
        baskets,
        min_count=least,
        algorithm=algorithm,
        kind=kind,
        min_length=low,
        max_length=low + more,
        required=required,
        excluded=excluded,
    )
    everything = brute_itemsets([set(basket) - excluded for basket in baskets], least, kind)
    assert as_dict(result) == {
        items: count
        for items, count in everything.items()
        if low <= len(items) <= low + more and items >= set(required)
    }


@pytest.mark.parametrize("algorithm", ["auto", "dhp"])
@pytest.mark.parametrize("of", AGGREGATES)
@given(
    small_baskets,
    st.sampled_from(KINDS),
    st.lists(tenths, min_size=7, max_size=7),
    st.tuples(st.none() | tenths, st.none() | tenths).filter(lambda pair: pair != (None, None)),
    st.lists(st.integers(0, 6), max_size=1),
)
def test_limits_on_attributes(algorithm, of, baskets, kind, prices, bounds, required):
    low, high = bounds if None in bounds else sorted(bounds)
    given_bounds = (None if bound is None else float(bound) for bound in (low, high))
    limit = Limit(dict(enumerate(map(float, prices))), of, *given_bounds)
    result = itemsets(
        baskets, min_count=1, algorithm=algorithm, kind=kind, limits=limit, required=required
    )

    def allowed(items):
        value = AGGREGATES[of]([prices[item] for item in items])
        within = (low is None or value >= low) and (high is None or value <= high)
        return within and items >= set(required)

    everything = brute_itemsets(baskets, 1, kind)
    assert as_dict(result) == {items: n for items, n in everything.items() if allowed(items)}


@pytest.mark.parametrize("kind", KINDS)
@given(small_baskets, st.integers(1, 40), st.integers(1, 4), st.none() | st.integers(1, 3))
def test_top_is_the_start_of_the_whole_result(kind, baskets, top, min_length, least):
    result = itemsets(baskets, min_count=least, top=top, kind=kind, min_length=min_length)
    everything = ranked(brute_itemsets(baskets, least or 1, kind))
    assert rows_of(result) == [row for row in everything if len(row[0]) >= min_length][:top]


def test_top_among_a_trillion_ties():
    baskets = [list(range(40)), [38, 39]]
    pairs = [((0, other), 1) for other in range(1, 5)]
    singles = [((item,), 1) for item in range(38)]
    assert rows_of(itemsets(baskets, top=45)) == [
        ((38,), 2),
        ((39,), 2),
        ((38, 39), 2),
        *singles,
        *pairs,
    ]


def test_constraints_prune_a_search_that_could_never_finish():
    basket = [list(range(40))]
    assert len(itemsets(basket, min_count=1, min_length=39)) == 41
    assert len(itemsets(basket, min_count=1, max_length=2)) == 820
    assert len(itemsets(basket, min_count=1, required=range(37))) == 8
    assert len(itemsets(basket, min_count=1, excluded=range(37))) == 7
    ones = dict.fromkeys(range(40), 1)
    assert len(itemsets(basket, min_count=1, limits=Limit(ones, at_most=2))) == 820
    assert len(itemsets(basket, min_count=1, limits=Limit(ones, at_least=39))) == 41
    for kind in ("closed", "maximal"):
        assert as_dict(itemsets(basket, min_count=1, kind=kind)) == {frozenset(range(40)): 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"algorithm": "fp"}, "algorithm must be one of auto, apriori"),
        ({"kind": "free"}, "kind must be one of all, closed, maximal"),
        ({"min_length": 3, "max_length": 2}, "max_length must be a whole number, 3 or more"),
        ({"top": 0}, "top must be a whole number"),
        ({"required": "a", "excluded": ["a"]}, "'a' is both required and excluded"),
        ({"limits": Limit({"b": 1}, at_most=1)}, "no number for item 'a'"),
        ({"buckets": 7}, "buckets is an option of the algorithm dhp"),
        ({"algorithm": "dic", "block": 0}, "block must be a whole number"),
        ({"min_support": 0.5}, "not both"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        itemsets([["a", "b"]], min_count=1, **arguments)


@pytest.mark.parametrize("kind", KINDS)
def test_a_search_goes_on_where_its_arrays_had_to_grow(monkeypatch, kind):
    allocate, enlarge, grown = workspace.allocate, workspace.enlarge, set()

    def cramped(layout, query):
        space = allocate(layout, query)
        items = len(layout.codes)
        return space._replace(
            bits=space.bits[: 4 * items], entries=space.entries[:items], steps=space.steps[:items]
        )

    monkeypatch.setattr(workspace, "allocate", cramped)
    monkeypatch.setattr(
        workspace, "enlarge", lambda space, name: grown.add(name) or enlarge(space, name)
    )
    baskets = [set(range(9)) - set(gap) for gap in combinations(range(9), 3)]
    assert as_dict(itemsets(baskets, min_count=2, kind=kind)) == brute_itemsets(baskets, 2, kind)
    assert grown == {"bits", "entries", "steps"}

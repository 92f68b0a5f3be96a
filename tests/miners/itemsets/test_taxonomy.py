"""Multi-level mining."""

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum_miners import multilevel, rules
from tests.miners.itemsets.oracles import as_dict, brute_itemsets, load, small_baskets

NUMBERS = {item: (f"pair {item // 2}", f"half {item // 4}") for item in range(7)}
ROWS = [(item, *groups) for item, groups in NUMBERS.items()]


@given(small_baskets, st.lists(st.integers(1, 4), min_size=3, max_size=3), st.booleans())
def test_each_level_matches_brute_force(baskets, counts, descend):
    result = multilevel(baskets, NUMBERS, min_count=counts, descend=descend)
    for level, least in enumerate(counts, 1):
        lifted = [[ROWS[item][-level] for item in basket] for basket in baskets]
        expected = brute_itemsets(lifted, least)
        assert as_dict(result.levels[level]) == expected
        if descend:
            baskets = [[i for i in b if frozenset([ROWS[i][-level]]) in expected] for b in baskets]
    rows = [(level, *row) for level, found in result.levels.items() for row in found]
    assert list(result) == rows
    assert list(result[1:4]) == rows[1:4]
    assert result.counts.tolist() == [row[2] for row in rows]


@pytest.mark.parametrize(
    "taxonomy",
    [
        ROWS,
        {item: pair for item, pair, _ in ROWS} | {pair: half for _, pair, half in ROWS},
        pd.DataFrame(ROWS),
        pl.DataFrame([row[::-1] for row in ROWS], orient="row"),
        [(f"{item} ", *groups) for item, *groups in ROWS],
    ],
)
def test_forms_of_a_taxonomy(taxonomy):
    baskets = [[0, 1, 6], [1, 2], [3, 6]]
    assert list(multilevel(baskets, taxonomy, 0.3)) == list(multilevel(baskets, NUMBERS, 0.3))


def test_an_item_on_a_short_branch_stands_for_itself():
    result = multilevel([["salt"]], {"salt": "food", "brie": ("cheese", "food")}, 1)
    assert [row.items for row in result] == [("food",), ("salt",), ("salt",)]


@pytest.mark.parametrize(
    ("taxonomy", "support", "message"),
    [
        ({"a": "x"}, 0.5, "lacks 1 of the items, such as 'b'"),
        ([("a", "x"), ("a", "y"), ("b", "x")], 0.5, "item 'a' in two places"),
        ({"a": "b", "b": "a"}, 0.5, "cycle"),
        ({"a": "x", "b": "x"}, [0.5, 0.2, 0.1], "each of the 2 levels"),
    ],
)
def test_bad_taxonomies(taxonomy, support, message):
    with pytest.raises(ValueError, match=message):
        multilevel([["a", "b"]], taxonomy, support)


def test_groceries(data):
    table = pl.read_csv(data / "mining" / "groceries_taxonomy.csv")
    baskets = load(data, "groceries.csv")
    result = multilevel(baskets, table, [0.1, 0.05, 0.02])
    department = dict(zip(table["labels"], table["level1"], strict=True))
    lifted = [{department[item] for item in basket} for basket in baskets]
    assert as_dict(result.levels[1]) == brute_itemsets(lifted, 984)
    assert result.levels[3][0] == (("whole milk",), 2513, 2513 / 9835)
    assert len(rules(result.levels[2], min_confidence=0.4)) > 0

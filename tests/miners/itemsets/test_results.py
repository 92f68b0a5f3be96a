"""Reading a result: rows, pages, arrays and frames."""

import pytest

from adsum_miners import itemsets, rules
from tests.miners.itemsets.oracles import TEXTBOOK, random_baskets


@pytest.mark.parametrize("mine", [itemsets, rules])
@pytest.mark.parametrize("page", [slice(3), slice(5, 9), slice(-4, None), slice(None, None, -7)])
def test_a_page_is_the_same_whether_or_not_all_was_ranked(mine, page):
    baskets = random_baskets(1, 60, 12) + [range(8)] * 2
    everything = list(mine(baskets, min_count=2))
    assert len(everything) > 200
    assert list(mine(baskets, min_count=2)[page]) == everything[page]


def test_rows_by_number_and_by_mask():
    result = itemsets(TEXTBOOK, 0.5)
    assert result[0] == (("B",), 3, 0.75)
    assert result[-1].items == ("B", "C", "E")
    assert list(result[result.column("items").lengths == 2]) == [
        r for r in result if len(r[0]) == 2
    ]
    assert result.supports.tolist() == [row.support for row in result]
    assert next(result.dicts()) == {"items": ["B"], "count": 3, "support": 0.75}
    with pytest.raises(IndexError):
        result[9]


@pytest.mark.parametrize("mine", [itemsets, rules])
def test_frames_hold_the_rows(mine):
    result = mine(TEXTBOOK, 0.5)
    assert result.to_polars().to_dicts() == list(result.dicts())
    assert list(result.to_pandas().itertuples(index=False, name=None)) == list(result)
    nothing = mine(TEXTBOOK, 1)
    assert nothing.to_polars().schema == result.to_polars().schema
    assert tuple(nothing.to_pandas().columns) == result.fields
    assert list(nothing.to_mlxtend().columns) == list(result.to_mlxtend().columns)


def test_mlxtend_columns():
    frame = itemsets(TEXTBOOK, 0.5).to_mlxtend()
    assert frame.iloc[3].to_dict() == {"support": 0.75, "itemsets": frozenset("BE")}


def test_labels_of_mixed_types_are_kept_and_ordered():
    result = itemsets([["b", 10, (1, 2), 9]], min_count=1)
    assert result[-1].items == (9, 10, (1, 2), "b")
    assert result.to_polars()["items"][-1].to_list() == ["9", "10", "(1, 2)", "b"]

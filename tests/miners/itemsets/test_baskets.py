"""Every in-memory form of the same baskets encodes alike."""

import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from adsum_miners import Baskets
from adsum_miners.encoding import encode_lists
from adsum_miners.running import SMALL
from adsum_miners.thresholds import least_count

ROWS = [["a", "b"], ["b"], [], ["a", "c"]]
ONE_HOT = {"a": [1, 0, 0, 1], "b": [1, 1, 0, 0], "c": [0, 0, 0, 1]}
LONG = {"order_id": [7, 5, 7, 9, 2, 2, 7], "product": ["a", "b", "b", None, "c", "a", "a"]}
WIDE = {"item1": ["a", "b", None, "c"], "item2": ["b", "", None, "a"]}

frames = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame])


def contents(data, **columns):
    return [sorted(basket) for basket in Baskets.of(data, **columns).tolist()]


@pytest.mark.parametrize(
    "make",
    [
        lambda: map(set, ROWS),
        lambda: (iter(row) for row in ROWS),
        lambda: dict(enumerate(ROWS)),
        lambda: [np.array(row) for row in ROWS],
        lambda: [{"a": 2, "b": 1.5, "c": 0}, {"b": True}, None, {"a": 1, "c": 1, "b": None}],
        lambda: pd.Series([row or None for row in ROWS]),
        lambda: pl.Series([row or None for row in ROWS]),
        lambda: np.array(list(WIDE.values())).T,
        lambda: pd.DataFrame(ONE_HOT).astype(pd.SparseDtype(int, 0)),
        lambda: pd.DataFrame(ONE_HOT).astype("boolean").replace(False, pd.NA),
        lambda: pd.DataFrame(ONE_HOT).replace(0, np.nan),
        lambda: pd.DataFrame(LONG).astype("category"),
        lambda: pl.DataFrame(LONG).cast({"product": pl.Categorical}),
        lambda: pl.DataFrame({"items": ROWS}).to_pandas(),
    ],
)
def test_other_forms(make):
    assert contents(make()) == ROWS


@frames
def test_layouts_of_frames(frame):
    flags = {name: list(map(bool, column)) for name, column in ONE_HOT.items()}
    for columns in (ONE_HOT, flags, LONG, WIDE, {"id": range(4), "items": ROWS}):
        assert contents(frame(columns)) == ROWS
    more = frame({**LONG, "price": range(7)})
    assert contents(more, basket="order_id", item="product") == ROWS
    assert contents(frame({"x": ROWS, "y": ROWS[::-1]}), item="x") == ROWS
    assert contents(frame({"order": [1, 1, 2], "sku": [5, 6, 5]})) == [[5, 6], [5]]


@pytest.mark.parametrize(
    "matrix", [np.array, sparse.csr_matrix, sparse.csc_array, sparse.coo_array]
)
def test_matrices(matrix):
    assert contents(matrix(np.array([[2, 1, 0], [0, 0, 0], [0, -1, 1]]))) == [[0, 1], [], [2]]


def test_a_sparse_matrix_with_stored_zeros_and_repeats_is_left_as_it_was():
    matrix = sparse.csr_array(([1, 0, 1], [2, 0, 2], [0, 3]), shape=(1, 3))
    assert contents(matrix) == [[2]]
    assert matrix.indices.tolist() == [2, 0, 2]


@frames
@pytest.mark.parametrize(
    ("columns", "names", "message"),
    [
        ({"who": [1, 2], "what": ["a", "b"]}, {}, "basket= and item="),
        ({"who": ["x", "y"], "what": ["a", "b"]}, {}, "basket= and item="),
        ({"id": [1, 2, 3, 4], **ONE_HOT}, {}, "only the items' columns"),
        ({"milk": ["yes", "no"], "tea": ["no", "no"]}, {}, "numbers or Booleans"),
        (LONG, {"basket": "order", "item": "product"}, "no column 'order'"),
        (LONG, {"item": "product"}, "name the baskets' column"),
        ({"b": [1, None], "i": ["x", "y"]}, {"basket": "b", "item": "i"}, "nothing in column 'b'"),
    ],
)
def test_unclear_frames_are_refused(frame, columns, names, message):
    with pytest.raises(ValueError, match=message):
        Baskets.of(frame(columns), **names)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("baskets.csv", "read_baskets"),
        (["milk", "bread"], "basket 1 must be a list of items, not 'milk'"),
        ([[1], 2], "basket 2 must be a list"),
        ([[["nested"]]], "an item must be a value"),
        ([[1]] * SMALL + [[["nested"]]], "an item must be a value"),
        (None, "baskets must be lists"),
    ],
)
def test_what_is_not_baskets_is_refused(data, message):
    with pytest.raises(ValueError, match=message):
        Baskets.of(data)


items = st.integers(-2, 2) | st.sampled_from([2**70, -(2**70), 1 << 14, 1.0, True, "a", (1,), None])


@given(st.lists(st.lists(items) | st.tuples(items, items) | st.frozensets(items), max_size=8))
def test_the_compiled_encoder_agrees_with_the_plain_one(rows):
    offsets, codes, labels = encode_lists(rows)
    long_offsets, long_codes, long_labels = encode_lists(rows + [()] * (SMALL + 1))
    assert long_offsets[: len(offsets)].tolist() == offsets.tolist()
    assert (long_codes.tolist(), long_labels) == (codes.tolist(), labels)


def test_the_compiled_encoder_keeps_no_references():
    item, row = object(), (1, 2)
    rows = [[item], row, {item}] * SMALL
    before = [sys.getrefcount(each) for each in (item, row, rows[0], rows[2])]
    encode_lists(rows)
    assert [sys.getrefcount(each) for each in (item, row, rows[0], rows[2])] == before


def test_the_compiled_encoder_survives_an_item_that_empties_its_basket():
    class Restless:
        def __hash__(self):
            row.clear()
            return 1

    row = [Restless(), 1, 2]
    assert contents([[1]] * SMALL + [row])[-1] == []


@given(st.integers(1, 10**9), st.integers(1, 1000))
def test_thresholds_are_exact(total, thousandths):
    exact = -(-total * thousandths // 1000)
    for support in (
        thousandths / 1000,
        np.float32(thousandths / 1000),
        Fraction(thousandths, 1000),
    ):
        assert least_count(total, support, None) == exact
    count = min(total, thousandths)
    assert least_count(total, count / total, None) == count

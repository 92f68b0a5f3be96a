"""Situations that users of other miners reported, and the agreed answers on public data."""

import json
import math
import tracemalloc

import pandas as pd
import polars as pl
import pytest

from adsum_miners import (
    DynamicCounter,
    ResultTooLarge,
    fault_tolerant,
    itemsets,
    multilevel,
    rules,
)
from adsum_miners.frequent.api import ALGORITHMS
from tests.miners.itemsets.oracles import as_dict, load

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


def spelled(result):
    return {"".join(map(str, row.items)): row.count for row in result}


def confidences(result):
    return {f"{''.join(r.antecedent)}>{''.join(r.consequent)}": r.confidence for r in result}


@every_algorithm
def test_a_support_that_is_met_exactly(algorithm):
    result = itemsets([["A", "B"]] * 7 + [["C"]] * 18, 0.28, algorithm=algorithm)
    assert spelled(result) == {"A": 7, "B": 7, "AB": 7, "C": 18}


@every_algorithm
def test_repeats_in_a_basket_count_once(algorithm):
    assert spelled(itemsets([[1, 1, 1], [2], [2], [3]], min_count=2, algorithm=algorithm)) == {
        "2": 2
    }


@pytest.mark.parametrize("gap", [math.nan, None, "", " ", pd.NA])
def test_gaps_are_not_items(gap):
    rows = [["a", "b"], ["a", gap], ["b", gap]]
    for baskets in (rows, pd.DataFrame(rows)):
        assert spelled(itemsets(baskets, min_count=2)) == {"a": 2, "b": 2}


@every_algorithm
def test_an_item_in_every_basket(algorithm):
    result = itemsets([["x", "a"], ["x", "a"], ["x"]], min_count=2, algorithm=algorithm)
    assert spelled(result) == {"x": 3, "a": 2, "ax": 2}


@every_algorithm
def test_empty_baskets_count_in_the_total(algorithm):
    result = itemsets([["a", "b"], ["a"], [], []], 0.5, algorithm=algorithm)
    assert (list(result), result.total) == ([(("a",), 2, 0.5)], 4)
    assert len(itemsets([], 0.5, algorithm=algorithm)) == 0


@every_algorithm
def test_many_different_items_take_linear_memory(algorithm):
    baskets = [[item] for item in range(100_000)]
    itemsets(baskets[:6000], min_count=2, algorithm=algorithm)
    tracemalloc.start()
    try:
        assert len(itemsets(baskets, min_count=2, algorithm=algorithm)) == 0
        assert tracemalloc.get_traced_memory()[1] < 400 * len(baskets)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("options", [*({"algorithm": a} for a in ALGORITHMS), {"max_length": 30}])
def test_one_long_basket_is_refused_with_advice(options):
    with pytest.raises(ResultTooLarge, match="closed or maximal itemsets, the top N, or a length"):
        itemsets([range(40)], min_count=1, **options)


@pytest.mark.parametrize(
    "mine",
    [
        lambda baskets: fault_tolerant(baskets, 1),
        lambda baskets: DynamicCounter(1).update(baskets),
        lambda baskets: rules(baskets, 1),
        lambda baskets: rules(baskets, 1, kind="closed"),
    ],
)
def test_the_other_miners_refuse_one_long_basket_too(mine):
    with pytest.raises(ResultTooLarge):
        mine([range(40)])


def test_rules_when_only_maximal_itemsets_were_asked_for():
    baskets = [["a", "b"], ["a", "b"], ["a"]]
    for result in (
        rules(itemsets(baskets, min_count=2, kind="maximal")),
        rules(baskets, min_count=2, kind="maximal"),
    ):
        assert confidences(result) == {"b>a": 1, "a>b": 2 / 3}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_table_of_quantities(frame):
    result = itemsets(frame({"a": [3, 0], "b": [1, 1]}), min_count=1)
    assert spelled(result) == {"a": 1, "b": 2, "ab": 1}


def test_a_rule_at_confidence_one_is_kept():
    result = rules([["e", "b"], ["e", "b"], ["b"]], min_count=1, min_confidence=1)
    assert confidences(result) == {"e>b": 1}


def test_consequents_of_several_items():
    found = confidences(rules([["a", "b", "c"]] * 2, min_count=2))
    assert len(found) == 12
    assert "a>bc" in found


@pytest.mark.parametrize("support", [0, -0.1, 1.01, 5, math.nan, "0.5", True])
def test_one_error_for_a_support_out_of_range(support):
    miners = [
        *(lambda name=name: itemsets([["a"]], support, algorithm=name) for name in ALGORITHMS),
        lambda: rules([["a"]], support),
        lambda: fault_tolerant([["a"]], support),
        lambda: multilevel([["a"]], {"a": "letter"}, support),
        lambda: DynamicCounter(support),
    ]
    for mine in miners:
        with pytest.raises(ValueError) as error:
            mine()
        message = f"min_support must be above 0 and at most 1 (0.05 is 5%), not {support!r}"
        assert str(error.value) == message


@every_algorithm
def test_there_is_no_hidden_length_limit(algorithm):
    result = itemsets([range(10)] * 2, 1, algorithm=algorithm)
    assert (len(result), result[-1].items) == (1023, tuple(range(10)))


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "mining" / "expected.json").read_text())


@pytest.mark.parametrize("task", ["all", "closed", "maximal", "rules_any", "rules_single"])
def test_agreed_answers(data, expected, task):
    workloads = [work for work in expected["workloads"] if work["task"].startswith(task)]
    assert workloads
    for work in workloads:
        baskets, least = load(data, work["dataset"]), work["min_count"]
        if "min_confidence" in work:
            longest = 1 if task == "rules_single" else None
            confidence = work["min_confidence"]
            result = rules(
                baskets, min_count=least, min_confidence=confidence, max_consequent=longest
            )
        else:
            result = itemsets(baskets, min_count=least, kind=task)
        assert (len(result), result.counts.sum()) == (work["count"], work["sum_support"]), work


@every_algorithm
def test_agreed_answers_from_every_algorithm(data, expected, algorithm):
    tiny = [case for case in expected["tiny"] if case["dataset"] == "contextPasquier99.txt"]
    assert tiny
    for case in tiny:
        kind = case["task"].split(",")[0]
        result = itemsets(load(data, case["dataset"]), min_count=2, algorithm=algorithm, kind=kind)
        assert {" ".join(map(str, row.items)): row.count for row in result} == case["patterns"]
    groceries = load(data, "groceries.csv")
    result = itemsets(groceries, min_count=5, algorithm=algorithm)
    assert as_dict(result) == as_dict(itemsets(groceries, min_count=5))

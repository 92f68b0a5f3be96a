"""Rules and recommendations against brute force."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum_miners import Itemsets, ResultTooLarge, itemsets, rules
from adsum_miners.association import splitter
from adsum_miners.association.result import MEASURES
from adsum_miners.frequent.api import KINDS
from tests.miners.itemsets.oracles import (
    TEXTBOOK,
    brute_itemsets,
    brute_rules,
)

pytestmark = pytest.mark.usefixtures("run_mode")

short_baskets = st.lists(st.lists(st.integers(0, 5), max_size=5), max_size=10)
confidences = st.sampled_from([0, 0.3, 0.5, 0.6, 1])


def by_sides(result):
    found = {(frozenset(rule.antecedent), frozenset(rule.consequent)): rule for rule in result}
    assert len(found) == len(result)
    return found


@given(short_baskets, st.integers(1, 3), confidences, st.sampled_from(KINDS))
def test_rules_and_measures_match_brute_force(baskets, least, confidence, kind):
    found = by_sides(rules(baskets, min_count=least, min_confidence=confidence, kind=kind))
    expected = brute_rules(baskets, least, confidence, kind)
    assert found.keys() == expected.keys()
    for sides, counts in expected.items():
        both, left, right = (count / len(baskets) for count in counts)
        conviction = (1 - right) / (1 - both / left) if both < left else math.inf
        measures = both, both / left, both / left / right, both - left * right, conviction
        assert found[sides][2:] == pytest.approx((counts[0], *measures))


@given(short_baskets, st.integers(1, 2), st.sampled_from([0, 1, 1.5]))
def test_limits_on_consequents_and_lift(baskets, longest, lift):
    result = rules(baskets, min_count=1, max_consequent=longest, min_lift=lift)
    assert by_sides(result).keys() == {
        sides
        for sides, (both, left, right) in brute_rules(baskets, 1, 0.5).items()
        if len(sides[1]) <= longest and both * len(baskets) >= lift * left * right
    }


@given(short_baskets, st.sampled_from(MEASURES), st.integers(1, 8))
def test_top_is_the_start_of_the_ranking(baskets, measure, top):
    everything = list(rules(baskets, min_count=1).ranked_by(measure))
    values = [(getattr(rule, measure), rule.count) for rule in everything]
    assert values == sorted(values, reverse=True)
    assert list(rules(baskets, min_count=1, top=top, by=measure)) == everything[:top]


@given(short_baskets, st.integers(1, 20), confidences)
def test_top_without_a_threshold_gives_the_most_frequent_rules(baskets, top, confidence):
    expected = brute_rules(baskets, 1, confidence)
    result = rules(baskets, top=top, min_confidence=confidence)
    assert by_sides(result).keys() <= expected.keys()
    assert result.counts.tolist() == sorted((n for n, *_ in expected.values()), reverse=True)[:top]


def test_top_of_more_rules_than_are_kept_at_once(run_mode):
    length = 8 if run_mode == "plain" else 11
    baskets = [range(start, length) for start in range(length)]
    everything = rules(baskets, min_count=1, min_confidence=0.1)
    for measure in MEASURES:
        best = rules(baskets, min_count=1, min_confidence=0.1, by=measure, top=30)
        assert list(best) == list(everything.ranked_by(measure)[:30])


@given(short_baskets, st.sets(st.integers(0, 6)), st.sampled_from(MEASURES))
def test_recommendations_take_each_item_s_best_rule(baskets, basket, measure):
    result = rules(baskets, min_count=1, by=measure)
    best = {}
    for rule in result:
        if basket >= set(rule.antecedent):
            for item in set(rule.consequent) - basket:
                best[item] = max(best.get(item, -math.inf), getattr(rule, measure))
    found = result.recommend(basket, top=9)
    assert {one.item: one.score for one in found} == best
    assert [one.score for one in found] == sorted(best.values(), reverse=True)
    assert result.recommend(basket, top=1) == found[:1]


def test_rules_from_a_result_a_part_of_it_or_given_counts():
    expected = list(rules(TEXTBOOK, 0.5))
    found = itemsets(TEXTBOOK, 0.5)
    assert list(rules(found)) == expected
    assert list(rules(itemsets(TEXTBOOK, 0.25), 0.5)) == expected
    assert list(rules(Itemsets.from_counts(brute_itemsets(TEXTBOOK, 2), 4))) == expected
    assert list(rules(found[-1:])) == [r for r in expected if len(r[0] + r[1]) == 3]
    with pytest.raises(ValueError, match="count of every subset"):
        rules(Itemsets.from_counts({("a", "b"): 2, ("a",): 2}, 4))
    with pytest.raises(ValueError, match="already mined"):
        rules(found, kind="closed")


def test_rules_of_one_long_itemset():
    baskets = [range(70), range(1, 70)]
    found = itemsets(baskets, min_count=1, kind="maximal")
    result = rules(found, max_consequent=1)
    assert result.column("confidence").tolist() == [1] * 69 + [0.5]
    assert result[-1][:2] == (tuple(range(1, 70)), (0,))
    with pytest.raises(ResultTooLarge, match="max_consequent"):
        rules(found)


def test_mlxtend_columns():
    frame = rules([["a", "b"], ["a", "b"], ["a"], ["c"]], min_count=2).to_mlxtend()
    assert frame.iloc[0].to_dict() == {
        "antecedents": frozenset("b"),
        "consequents": frozenset("a"),
        "antecedent support": 0.5,
        "consequent support": 0.75,
        "support": 0.5,
        "confidence": 1,
        "lift": 4 / 3,
        "leverage": 0.125,
        "conviction": math.inf,
    }


def test_many_rules_are_counted_first_and_then_kept(monkeypatch):
    expected = list(rules(TEXTBOOK, min_count=1))
    monkeypatch.setattr(splitter, "_UNCOUNTED", 3)
    assert list(rules(TEXTBOOK, min_count=1)) == expected

"""What sets each classic algorithm apart, beyond its result."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum_miners import Baskets, DynamicCounter, Itemsets, fault_tolerant, itemsets, rules
from adsum_miners.classics.counting import count
from adsum_miners.frequent.partition import Site
from adsum_miners.running import execute
from tests.miners.itemsets.oracles import (
    TEXTBOOK,
    as_dict,
    brute_itemsets,
    random_baskets,
    small_baskets,
    subsets,
)

pytestmark = pytest.mark.usefixtures("run_mode")


def words(sets):
    return ["".join(items) for items in sets]


@pytest.mark.parametrize(
    ("algorithm", "pairs", "scans"),
    [("apriori", 6, 3), ("apriori-tid", 6, 1), ("apriori-hybrid", 6, 3), ("dhp", 4, 3)],
)
def test_the_textbook_passes(algorithm, pairs, scans):
    first, second, third = itemsets(TEXTBOOK, 0.5, algorithm=algorithm).passes
    assert (first.candidates, second.candidates, third.candidates) == (5, pairs, 1)
    assert words(second.survivor_sets) == ["AC", "BC", "BE", "CE"]
    assert words(third.survivor_sets) == ["BCE"]
    assert third.scans == scans


def test_explanation():
    text = itemsets(TEXTBOOK, 0.5, algorithm="apriori").explain()
    assert "Pass 2: candidates 6, survivors 4, scans 2" in text
    assert "L2: {A, C} {B, C} {B, E} {C, E}" in text


def test_full_scan_reduction_takes_two_scans_and_more_candidates():
    result = itemsets(TEXTBOOK, 0.5, algorithm="apriori", scan_reduction=True)
    assert [(step.candidates, step.scans) for step in result.passes] == [
        (5, 1),
        (6, 2),
        (4, 2),
        (1, 2),
    ]
    assert as_dict(result) == brute_itemsets(TEXTBOOK, 2)


def test_scan_reduction_saves_late_scans_by_default():
    def scans(**option):
        return itemsets([range(7)], 1, algorithm="apriori", **option).passes[-1].scans

    assert (scans(), scans(scan_reduction=False)) == (3, 7)


def test_hybrid_stops_scanning_after_it_switches():
    baskets = [range(6)] * 2 + [[item] for item in range(10, 200)]
    result = itemsets(baskets, min_count=2, algorithm="apriori-hybrid")
    assert [step.scans for step in result.passes] == [1, 2, 3, 4, 5, 5]
    assert as_dict(result) == brute_itemsets(baskets, 2)


def test_dhp_trims_baskets_and_items():
    third = itemsets(TEXTBOOK, 0.5, algorithm="dhp").passes[2]
    assert "counted in 2 baskets of 6 items" in third.note


@given(small_baskets, st.integers(1, 3), st.integers(1, 30))
def test_dhp_counts_exactly_the_pairs_in_heavy_buckets(baskets, least, buckets):
    place = {item: at for at, item in enumerate(sorted(set().union(*baskets)), 1)}

    def address(pair):
        return (10 * place[pair[0]] + place[pair[1]]) % buckets

    hashed = [address(pair) for basket in baskets for pair in combinations(sorted(set(basket)), 2)]
    frequent = [item for item in place if sum(item in basket for basket in baskets) >= least]
    heavy = [pair for pair in combinations(frequent, 2) if hashed.count(address(pair)) >= least]
    result = itemsets(baskets, min_count=least, algorithm="dhp", buckets=buckets)
    assert [pair for step in result.passes[1:2] for pair in step.candidate_sets] == heavy
    assert as_dict(result) == brute_itemsets(baskets, least)


@given(small_baskets, st.sets(st.sampled_from(list(combinations(range(7), 3))), min_size=1))
def test_an_item_is_useful_in_as_many_candidates_as_they_have_items(baskets, candidates):
    data = Baskets.of([range(7), *baskets]).recode(np.arange(7))
    level = np.array(sorted(candidates), np.int32)

    def search(run):
        useful = np.zeros(data.size, bool)
        count(run, data, [level], useful)
        return useful.tolist()

    assert execute(search, size=data.size) == [
        sum(item in candidate and set(candidate) <= set(basket) for candidate in candidates) >= 3
        for basket in data.tolist()
        for item in basket
    ]


def test_dic_needs_fewer_scans_than_apriori_and_passes_through_four_states():
    baskets = random_baskets(2, 200, 7)
    counter = DynamicCounter(0.05, block=10)
    result = counter.update(baskets)
    levelwise = itemsets(baskets, 0.05, algorithm="apriori", scan_reduction=False)
    assert as_dict(result) == as_dict(levelwise)
    assert max(step.scans for step in result.passes) < levelwise.passes[-1].scans
    assert any(all(states) for states in counter.history)
    assert counter.history[-1][1:3] == (0, 0)
    assert counter.history[-1].solid_boxes == len(result)


@given(st.lists(small_baskets, max_size=3), st.sampled_from([0.25, 0.5]), st.integers(1, 5))
def test_dic_updates_match_mining_everything(batches, support, block):
    counter, seen = DynamicCounter(support, block=block), []
    for batch in batches:
        seen += batch
        assert as_dict(counter.update(batch)) == brute_itemsets(seen, support * len(seen))


def test_dic_update_rereads_old_baskets_only_for_new_itemsets():
    counter = DynamicCounter(min_count=5, block=10)
    counter.update([["a", "b"]] * 96 + [["a", "c"]] * 4)
    counter.update([["a", "b"]] * 10)
    assert counter.history[-1].baskets_read == 10
    result = counter.update([["a", "c"]])
    assert counter.history[-1].baskets_read == 1 + 111
    assert as_dict(result)[frozenset("ac")] == 5


@given(small_baskets, st.integers(1, 5), st.integers(0, 2), st.integers(1, 4))
def test_fault_tolerant_matches_its_definition(baskets, least, faults, item_count):
    expected = {}
    for items in subsets(set().union(*baskets)):
        body = [basket for basket in baskets if len(items - set(basket)) <= faults]
        common = all(sum(item in basket for basket in body) >= item_count for item in items)
        if len(items) > faults and len(body) >= least and common:
            expected[items] = len(body)
    result = fault_tolerant(baskets, min_count=least, faults=faults, item_count=item_count)
    assert as_dict(result) == expected


def test_fault_tolerant_finds_what_no_basket_holds_and_gives_no_rules():
    result = fault_tolerant([list("ab"), list("bc"), list("ac")] * 30, 1)
    assert as_dict(result)[frozenset("abc")] == 90
    with pytest.raises(ValueError, match="give no rules"):
        rules(result)


@given(st.lists(small_baskets, min_size=1, max_size=3), st.integers(1, 5))
def test_sites_together_find_what_central_mining_does(partitions, least):
    sites = [Site(partition) for partition in partitions]
    total = sum(site.total for site in sites)
    proposals = [site.propose([], least, total) for site in sites]
    found = {}
    while proposed := sorted(set().union(*proposals)):
        sums = np.sum([site.count(proposed) for site in sites], axis=0).tolist()
        found |= {items: n for items, n in zip(proposed, sums, strict=True) if n >= least}
        heavy = [[items for items in own if items in found] for own in proposals]
        pairs = zip(sites, heavy, strict=True)
        proposals = [site.propose(own, least, total) if own else {} for site, own in pairs]
    everything = [basket for partition in partitions for basket in partition]
    assert as_dict(Itemsets.from_counts(found, total)) == brute_itemsets(everything, least)


def test_a_site_counts_itemsets_in_any_order_and_of_any_length():
    asked = [("E", "B"), ("Z",), ("B", "E"), (), ("C", "B", "E"), ("A", "Z", "Y")]
    assert Site(TEXTBOOK).count(asked) == [3, 0, 3, 4, 2, 0]


def test_a_site_proposes_only_what_keeps_pace_with_the_threshold():
    site = Site(TEXTBOOK)
    assert site.propose([("E",), ("B",), ("C",), ("Z",)], 21, 40) == {("B", "E"): 3}
    assert len(site.propose([], 20, 40)) == 4


def test_a_site_with_too_many_itemsets_of_its_own_counts_only_candidates():
    site = Site([range(60)])
    assert site.propose([(1,), (2,), (3,)], 1, 100) == {(1, 2): 1, (1, 3): 1, (2, 3): 1}


@pytest.mark.parametrize("algorithm", ["apriori", "apriori-hybrid"])
def test_pairs_of_many_rare_items_are_counted_right(algorithm):
    baskets = [[n % 31, 40 + n % 17, 60 + n % 5, 100 + n] for n in range(400)]
    assert as_dict(itemsets(baskets, min_count=3, algorithm=algorithm)) == as_dict(
        itemsets(baskets, min_count=3)
    )

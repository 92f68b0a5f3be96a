"""Brute force for itemsets and rules, and the inputs that their tests share."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations

from hypothesis import strategies as st

TEXTBOOK = [list("ACD"), list("BCE"), list("ABCE"), list("BE")]

small_baskets = st.lists(st.lists(st.integers(0, 6), max_size=7), max_size=12)


def random_baskets(seed, baskets, items):
    """Baskets in which items range from rare to nearly everywhere, and some always go together."""
    generator = random.Random(seed)
    chances = [generator.choice([0.01, 0.03, 0.1, 0.3, 0.6, 0.97]) for _ in range(items)]
    rows = [[i for i in range(items) if generator.random() < chances[i]] for _ in range(baskets)]
    return [[*row, items] if 0 in row and 1 in row else row for row in rows]


def subsets(items):
    items = list(items)
    for length in range(1, len(items) + 1):
        yield from map(frozenset, combinations(items, length))


def brute_itemsets(baskets, least, kind="all"):
    counts = Counter()
    for basket, times in Counter(map(frozenset, baskets)).items():
        for subset in subsets(basket):
            counts[subset] += times
    frequent = {items: count for items, count in counts.items() if count >= least}
    if kind == "all":
        return frequent
    absorbed = {
        items - {item}
        for items, count in frequent.items()
        for item in items
        if kind == "maximal" or frequent.get(items - {item}) == count
    }
    return {items: count for items, count in frequent.items() if items not in absorbed}


def brute_rules(baskets, least, confidence, kind="all"):
    """The counts of each rule's itemset, antecedent and consequent, by its two sides."""
    counts = brute_itemsets(baskets, least)
    return {
        (left, items - left): (count, counts[left], counts[items - left])
        for items, count in brute_itemsets(baskets, least, kind).items()
        for left in subsets(items)
        if left != items and Fraction(count, counts[left]) >= Fraction(str(confidence))
    }


def as_dict(result):
    """An itemset result as a dictionary, checked for repeats."""
    found = result.to_dict()
    assert len(found) == len(result)
    return found


def load(data, name):
    """One of the public data sets, as lists."""
    path = data / "mining" / name
    if name.endswith(".csv.gz"):
        import polars as pl

        frame = pl.read_csv(path, infer_schema=False)
        return frame.group_by("InvoiceNo").agg("StockCode")["StockCode"].to_list()
    lines = path.read_text().splitlines()
    if name.endswith(".csv"):
        return [line.split(",") for line in lines]
    return [list(map(int, line.split())) for line in lines]

"""Readers of SPMF's formats and brute force, both independent of the package."""

from itertools import combinations

import pytest


def read_sequences(path):
    lines = (line.split("-1")[:-1] for line in path.read_text().splitlines())
    return [[list(map(int, event.split())) for event in line] for line in lines]


def read_utilities(path):
    lines = (line.split(":") for line in path.read_text().splitlines())
    return [dict(zip(map(int, a.split()), map(int, b.split()), strict=True)) for a, _, b in lines]


def read_probabilities(path):
    lines = (line.replace(")", "").split() for line in path.read_text().splitlines())
    return [{int(a): float(b) for a, b in (cell.split("(") for cell in line)} for line in lines]


def by_itemset(patterns):
    return {frozenset(map(int, items.split())): value for items, value in patterns.items()}


def subsets(items):
    return [part for size in range(1, len(items) + 1) for part in combinations(sorted(items), size)]


def occurring(baskets):
    """Each itemset that some basket holds, with the baskets that hold it."""
    found = {frozenset(part) for basket in baskets for part in subsets(basket)}
    return {items: [b for b in baskets if items <= set(b)] for items in found}


def check_cancel(mine):
    """A long search ends with the exception that its `progress` raises once it is under way."""
    calls = []

    def progress(done, total):
        calls.append(done)
        if len(calls) > 1:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        mine(progress)

"""Pruning: a subtree becomes a leaf when the leaf costs no more. The two measures of cost."""

import math

import numpy as np

from adsum_miners.jit import Array, lean_kernel
from adsum_miners.running import Run
from adsum_miners.trees.frontier import Tests
from adsum_miners.trees.growth import Nodes

CONFIDENCE = 0.25
DEVIATE = 0.6744897501960817  # the normal distribution has CONFIDENCE of its mass above this


@lean_kernel
def _prune(tests: Tests, costs: Array, test_costs: Array) -> None:
    for node in range(len(costs) - 1, -1, -1):
        subtree = test_costs[node]
        for child in range(tests.first[node], tests.first[node] + tests.arity[node]):
            subtree += costs[child]
        if tests.arity[node] > 0 and subtree < costs[node]:
            costs[node] = subtree
        else:
            tests.arity[node] = 0


def likely_errors(total: Array, wrong: Array) -> Array:
    """The upper confidence limit of the errors among `total` records, of which `wrong` are."""
    errors = np.maximum(wrong, 1)
    rate, squared = np.minimum((errors + 0.5) / total, 1), DEVIATE**2 / total
    spread = np.sqrt(squared * (rate * (1 - rate) + squared / 4))
    limit = total * (rate + squared / 2 + spread) / (1 + squared)
    flawless = total * (1 - CONFIDENCE ** (1 / total))
    likely: Array = np.where(wrong < 1, flawless + wrong * (limit - flawless), limit)
    return likely


def by_errors(run: Run, nodes: Nodes, attributes: int) -> None:
    """C4.5's pruning, by a pessimistic estimate of the errors on new records."""
    total = nodes.counts.sum(axis=1)
    costs = likely_errors(total, total - nodes.counts.max(axis=1))
    run.kernel(_prune)(nodes.tests, costs, np.full(len(costs), 0.1))


def _log_gamma(values: Array) -> Array:
    distinct, places = np.unique(values, return_inverse=True)
    logs: Array = np.array(list(map(math.lgamma, distinct.tolist())))[places]
    return logs


def _class_bits(counts: Array) -> Array:
    """The stochastic complexity of each node's classes: their length in the best universal code."""
    half = counts.shape[1] / 2
    nodes, classes = counts.nonzero()
    each = _log_gamma(counts[nodes, classes] + 0.5) - math.lgamma(0.5)
    whole = _log_gamma(counts.sum(axis=1) + half) - math.lgamma(half)
    bits: Array = (whole - np.bincount(nodes, each, len(counts))) / math.log(2)
    return bits


def by_description_length(run: Run, nodes: Nodes, attributes: int) -> None:
    """The pruning of SLIQ and SPRINT: the fewest bits for the tree and the classes together.

    A node costs a bit, and a test also names its attribute and its cut or group of categories.
    """
    bits = _class_bits(nodes.counts)
    choice = np.where(np.isnan(nodes.tests.cut), nodes.tried - 1, np.log2(nodes.tried.clip(1)))
    run.kernel(_prune)(nodes.tests, bits + 1, 1 + math.log2(attributes) + choice)

"""Orders hypothetical questions by how much their answers are expected to tell.

The belief about a person is a sample of weights for the features that fit what they have said.
An answer keeps the part of the sample on its side, and a question is worth the variance that this
is expected to remove.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from adsum_agents.imatch.preferences.statements import Statement

Floats = NDArray[np.float64]

SAMPLES = 600
SWEEPS = 60
AT_ONCE = 20
"""Samples in one product. A larger one starts threads, which on a busy machine wait for seconds."""
NOISE = 0.15
"""How far a stated preference may stray from the weights, which also lets conditions disagree."""
SECOND_FEATURE_COST = 0.8
"""A question about two features must tell this much more to be worth the extra thought."""


def by_information(features: Sequence[str], said: Sequence[Statement]) -> Iterator[Statement]:
    """Questions about one feature or a trade-off between two, the most telling first."""
    if not features:
        return
    weights = _sample(_directions(features, said))
    liked = dict(zip(features, ((weights > 0).mean(axis=0) > 0.1).tolist(), strict=True))
    candidates = [Statement(((name, True),)) for name in features]
    candidates += [
        Statement(((one, liked[one]), (other, not liked[other])))
        for one, other in combinations(features, 2)
    ]
    candidates += [
        Statement.of(dict(statement.better), when=dict(statement.when) | {name: not value})
        for statement in said
        for name, value in statement.when
    ]
    chooses_first = (_directions(features, candidates) @ weights.T > 0).astype(float)
    share = chooses_first.mean(axis=1)
    shift = chooses_first @ (weights - weights.mean(axis=0)) / SAMPLES
    removed = (shift**2).sum(axis=1) / np.maximum(share * (1 - share), 1 / SAMPLES)
    removed *= [SECOND_FEATURE_COST ** len(candidate.features) for candidate in candidates]
    for index in np.argsort(-removed, kind="stable"):
        yield candidates[index]


def _directions(features: Sequence[str], statements: Sequence[Statement]) -> Floats:
    column = {name: index for index, name in enumerate(features)}
    directions = np.zeros((len(statements), len(features)))
    for row, statement in enumerate(statements):
        for name, value in statement.better:
            directions[row, column[name]] = 1 if value else -1
    return directions


def _sample(directions: Floats) -> Floats:
    """Gibbs sampling for a probit model: normal weights, given that each direction is a gain."""
    random = np.random.default_rng(0)
    count = directions.shape[1]
    covariance = np.linalg.inv(np.eye(count) + directions.T @ directions / NOISE**2)
    spread = np.linalg.cholesky(covariance).T
    pull = directions @ covariance / NOISE**2
    weights = random.standard_normal((SAMPLES // AT_ONCE, AT_ONCE, count))
    for _ in range(SWEEPS):
        expected = weights @ directions.T
        tail = ndtr(expected / NOISE) * random.random(expected.shape)
        gains = np.maximum(expected - NOISE * ndtri(np.maximum(tail, 1e-300)), 0)
        weights = gains @ pull + random.standard_normal(weights.shape) @ spread
    return weights.reshape(SAMPLES, count)

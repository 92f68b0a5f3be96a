"""How many people move between each two venues, estimated from few and noisy counts.

A gravity model is fitted to the town's own counts: each venue has a pull, and distance puts people
off by some power. Each count is then drawn towards the model, the more so the smaller and the
noisier it is, and the better the model fits the others.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

NEXT_DOOR = 100.0  # metres; closer than this is no more attractive
DECAY, DECAY_SPREAD = 1.0, 0.5  # the power of distance, before any count is seen
ROUNDS = 30
TINY = 1e-12


class Flows(NamedTuple):
    directed: Floats
    either_way: Floats


def estimate_flows(counts: Floats, noise: float, visits: Floats, metres: Floats) -> Flows:
    """`counts` is NaN where a move is not published. The others have noise of this variance."""
    known = ~np.isnan(counts) & ~np.eye(len(counts), dtype=bool)
    counts = np.where(known, counts, 0)
    # Published visits favour a day's first stop. Later stops show in the moves that lead to them.
    visits = np.maximum(visits, counts.sum(axis=0) - 2 * np.sqrt(noise * known.sum(axis=0)))
    model = _gravity(counts, known, noise, visits, np.log1p(metres / NEXT_DOOR))
    ways, both = known.astype(int) + known.T, counts + counts.T
    expected, noises = model * ways + TINY, noise * ways
    links = _shrunk(both, expected, noises, _dispersion(both, expected, noises)) * model / expected
    links = np.where(ways > 0, links, model) + TINY
    directed = np.where(known, _shrunk(counts, links, noise), links)
    return Flows(directed, 2 * links)


def _shrunk(counts: Floats, expected: Floats, noise: Floats | float, spread: float = 1) -> Floats:
    """The best linear estimate of Poisson rates, with this relative variance about `expected`."""
    between = spread * expected**2
    trust = between / (between + expected + noise + TINY)
    return expected + trust * (np.maximum(counts, 0) - expected)


def _dispersion(counts: Floats, expected: Floats, noise: Floats) -> float:
    """The relative variance of true rates about the model, by moments, drawn towards 1."""
    chance = expected + noise
    weights = 1 / (1 + chance)
    excess = (weights * ((counts - expected) ** 2 - chance)).sum()
    return float(max(excess + 1, 1) / ((weights * expected**2).sum() + 1))


def _gravity(
    counts: Floats, known: NDArray[np.bool_], noise: float, visits: Floats, far: Floats
) -> Floats:
    """Fit `pull[a] * pull[b] * exp(-decay * far[a, b])` by Poisson likelihood."""
    origin, target = np.nonzero(known)
    seen, apart = counts[known], far[known]
    pull, decay = visits / visits.sum(), DECAY

    def expected() -> Floats:
        return np.asarray(pull[origin] * pull[target] * np.exp(-decay * apart))

    def at_venues(values: Floats) -> Floats:
        return np.bincount(np.r_[origin, target], np.r_[values, values], len(visits)).astype(float)

    if len(seen):
        pull *= np.sqrt(max(seen.sum(), np.sqrt(noise * len(seen)), 1) / expected().sum())
        noises = at_venues(np.full(len(seen), noise))
        traffic = _shrunk(at_venues(seen), at_venues(expected()), noises)
        for _ in range(ROUNDS):
            pull *= np.sqrt((traffic + TINY) / (at_venues(expected()) + TINY))
            flows = expected()
            centred = apart - np.average(apart, weights=flows)
            information = flows @ centred**2
            trust = information / (information + noise * centred @ centred + TINY)
            slope = trust * (flows - seen) @ centred - (decay - DECAY) / DECAY_SPREAD**2
            decay += float(np.clip(slope / (trust * information + DECAY_SPREAD**-2), -0.25, 0.25))
    model = np.outer(pull, pull) * np.exp(-decay * far)
    np.fill_diagonal(model, 0)
    return np.asarray(model)

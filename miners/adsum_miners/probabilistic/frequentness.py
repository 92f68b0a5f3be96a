"""The distribution of a count of independent chances, by dynamic programming.

P(i of the first j) = P(i - 1 of the first j - 1) · p + P(i of the first j - 1) · (1 - p). Counts
at or above the threshold are pooled, so the table has that many cells, and the work is at most
the number of baskets times the threshold.
"""

import math

from adsum_miners.jit import Array, lean_kernel

TINY = 1e-290  # a probability that is treated as 0, well before floats turn slow
CERTAIN = 38.0  # 1 - exp(-CERTAIN) rounds to 1
PAD = 4  # the chances that one step takes together, and the margin that it needs in the table


@lean_kernel
def rarity(expected: float, count: float) -> float:
    """Chernoff's bound: a count this far from the expected has probability below exp(-rarity)."""
    if expected <= 0:
        return math.inf
    return expected - count + (count * math.log(count / expected) if count > 0 else 0.0)


def least_expected(count: int, probability: float) -> float:
    """An expected support below which reaching `count` is less likely than `probability`."""
    low, high = 0.0, float(count)
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if rarity(middle, count) > -math.log(probability) else (low, middle)
        )
    return low * (1 - 1e-6)


@lean_kernel
def _convolve(old: Array, new: Array, four: Array) -> None:
    """Take up to four more chances. `old` starts four counts lower than `new`."""
    w0, w1, w2, w3, w4 = 1.0, 0.0, 0.0, 0.0, 0.0
    for p in four:
        q = 1 - p
        w0, w1, w2, w3, w4 = (
            w0 * q,
            w1 * q + w0 * p,
            w2 * q + w1 * p,
            w3 * q + w2 * p,
            w4 * q + w3 * p,
        )
    for i in range(len(new)):
        new[i] = (
            (w0 * old[i + 4] + w1 * old[i + 3]) + (w2 * old[i + 2] + w3 * old[i + 1]) + w4 * old[i]
        )


@lean_kernel
def distribute(chances: Array, count: int, whole: bool, negligible: float, table: Array) -> float:
    """The probability that at least `count` of the chances come true.

    `table` has two rows of `count + 3 * PAD` cells. With `whole`, its first row is left with the
    probability of each lower count, from cell PAD on. Otherwise counts that can no longer reach the
    threshold are dropped. So are, at either end, those that are `negligible`.
    """
    reached, low, high, side = 0.0, PAD, PAD + 1, 0
    table[0, PAD] = 1.0
    for taken in range(0, len(chances), PAD):
        old, new = table[side], table[1 - side]
        for margin in range(PAD):
            old[low - 1 - margin] = old[high + margin] = 0.0
        high, side = high + PAD, 1 - side
        _convolve(old[low - PAD : high], new[low:high], chances[taken : taken + PAD])
        while high > low and (high > count + PAD or new[high - 1] <= negligible):
            high -= 1
            reached += new[high] if high >= count + PAD else 0.0
        hopeless = 0 if whole else count + 2 * PAD + taken - len(chances)
        while low < high and (new[low] <= negligible or low < min(hopeless, count + PAD)):
            low += 1
        if low == high:
            break
    for cell in range(count + PAD if whole else 0):
        table[0, cell] = table[side, cell] if low <= cell < high else 0.0
    return min(reached, 1.0)


@lean_kernel
def frequentness(chances: Array, expected: float, count: int, table: Array) -> float:
    """The probability that at least `count` of the chances, whose sum is `expected`, come true."""
    if len(chances) < count:
        return 0.0
    if expected > count - 1 and rarity(expected, count - 1) > CERTAIN:
        return 1.0
    rough = 1.0 if expected >= count else math.exp(-rarity(expected, count))
    negligible = max(rough * 1e-20, TINY)
    probability = distribute(chances, count, False, negligible, table)
    if probability < 1e12 * negligible * len(chances):  # too small for what was dropped
        return distribute(chances, count, False, TINY, table)
    return probability

"""Thresholds, turned into exact counts, with the same errors from every miner."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Real


def share(name: str, value: float, *, zero: bool = False) -> float:
    """Check that `value` is above 0 (or 0 too, with `zero`) and at most 1."""
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        # Through its text, a float32 0.28 stays 0.28.
        number = float(value) if isinstance(value, Fraction) else float(str(value))
        if 0 < number <= 1 or (zero and number == 0):
            return number
    lowest = "at least 0" if zero else "above 0"
    raise ValueError(f"{name} must be {lowest} and at most 1 (0.05 is 5%), not {value!r}")


def whole(name: str, value: int, *, least: int = 1) -> int:
    """Check that `value` is a whole number, `least` or more."""
    number = isinstance(value, Real) and not isinstance(value, bool)
    if number and least <= value < math.inf and value == int(value):
        return min(int(value), 2**62)
    raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}")


def least_count(
    total: int, min_support: float | None, min_count: int | None, *, default: int | None = None
) -> int:
    """The smallest count that is frequent among `total` baskets, from either threshold.

    `default` applies when neither is given, as in a top-N search. A count is frequent when
    `count / total >= min_support`; that division rounds as the literal does, so 7 of 25 meets 0.28
    and 5 of 6 meets 5/6, although both products come out just above the count.
    """
    if min_support is not None and min_count is not None:
        raise ValueError("give min_support or min_count, not both")
    if min_count is not None:
        return whole("min_count", min_count)
    if min_support is None:
        if default is None:
            raise ValueError("give min_support (a share of the baskets) or min_count")
        return default
    support = share("min_support", min_support)
    count = max(1, math.floor(support * total))
    return count + 1 if total and count / total < support else count


def one_of(name: str, value: str, choices: Sequence[str]) -> str:
    """Check that `value` is among `choices`, in any letter case and with `_` for `-`."""
    spelled = str(value).lower().replace("_", "-")
    if spelled not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return spelled

"""Constraints on itemsets, in the forms that a search can use."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.jit import Array
from adsum_miners.thresholds import whole

UNLIMITED = 1 << 31


@dataclass(frozen=True)
class Limit:
    """A limit on an attribute of an itemset's items: `Limit(prices, "sum", at_most=20)`."""

    values: Mapping[Any, float]
    of: Literal["sum", "mean", "min", "max"] = "sum"
    at_least: float | None = None
    at_most: float | None = None

    def __post_init__(self) -> None:
        if self.of not in ("sum", "mean", "min", "max"):
            raise ValueError(f"a limit is on the sum, mean, min or max, not on {self.of!r}")
        bounds = [bound for bound in (self.at_least, self.at_most) if bound is not None]
        if not bounds or not all(map(math.isfinite, bounds)):
            raise ValueError("a limit needs a finite at_least, at_most or both")
        if bounds[0] > bounds[-1]:
            raise ValueError(f"at_least ({bounds[0]}) is above at_most ({bounds[-1]})")

    def _value(self, label: Hashable) -> float:
        try:
            value = float(self.values[label])
        except KeyError, TypeError, ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"the limit has no number for item {label!r}")
        return value

    def inequalities(self, labels: Sequence[Hashable]) -> list[tuple[Array, int]]:
        """The limit as whole weights for `labels`, whose sum over an itemset is at most a bound.

        Values keep twelve digits, so that 0.1 + 0.2 is at most 0.3.
        """
        values = np.array([self._value(label) for label in labels])
        found = []
        for sign, bound in ((1, self.at_most), (-1, self.at_least)):
            if bound is None:
                continue
            signed, most = sign * values, sign * float(bound)
            if self.of in ("min", "max"):
                every = (self.of == "max") == (sign == 1)
                found.append((1 * (signed > most), 0) if every else (-1 * (signed <= most), -1))
                continue
            largest = float(np.abs(values).max(initial=0)) or abs(most) or 1.0
            scale = 10.0 ** (11 - math.floor(math.log10(largest)))
            weights = np.rint(signed * scale).astype(np.int64)
            if self.of == "sum":
                found.append((weights, round(min(max(most * scale, -4e18), 4e18))))
            else:
                found.append((weights - round(min(max(most * scale, -2e12), 2e12)), 0))
        return found


def item_set(value: Any) -> frozenset[Hashable]:
    """Several items, or one on its own."""
    alone = isinstance(value, str | bytes) or not isinstance(value, Iterable)
    return frozenset([value] if alone else value)


class Problem(NamedTuple):
    """What is left to search once required and excluded items are dealt with.

    `baskets` are those that hold the `base` codes, without those codes and the excluded ones. Each
    result is `base` and an itemset of `baskets`. Lengths and bounds apply to that itemset alone.
    """

    baskets: Baskets
    base: Array
    min_length: int
    max_length: int
    weights: Array  # a row for each bound, a column for each item code
    bounds: Array

    def reports_base(self, kind: str, least: int, item_counts: Array) -> bool:
        """Whether the required items alone are one of the results."""
        total = len(self.baskets)
        fits = self.min_length <= 0 <= self.max_length and bool((self.bounds >= 0).all())
        absorbing = {"closed": total, "maximal": least}.get(kind, UNLIMITED)
        return fits and total >= least and int(item_counts.max(initial=0)) < absorbing


class Constraints:
    """The checked constraints of one call."""

    def __init__(
        self,
        min_length: int = 1,
        max_length: int | None = None,
        required: Iterable[Hashable] = (),
        excluded: Iterable[Hashable] = (),
        limits: Limit | Iterable[Limit] = (),
    ) -> None:
        self.min_length = min(whole("min_length", min_length), UNLIMITED)
        self.max_length = UNLIMITED
        if max_length is not None:
            self.max_length = min(whole("max_length", max_length, least=min_length), UNLIMITED)
        self.required, self.excluded = item_set(required), item_set(excluded)
        if both := self.required & self.excluded:
            raise ValueError(f"item {next(iter(both))!r} is both required and excluded")
        self.limits = [limits] if isinstance(limits, Limit) else list(limits)

    def keep_subsets(self) -> bool:
        """Whether every subset of an allowed itemset is sure to be allowed."""
        return self.min_length == 1 and not self.required and not self.limits

    def apply(self, baskets: Baskets, least: int) -> Problem:
        """Narrow the baskets. Limits need values only for the items that are frequent."""
        labels = baskets.labels
        base = np.empty(0, np.int32)
        if self.required or self.excluded:
            required = np.array([label in self.required for label in labels], bool)
            dropped = np.array([label in self.excluded for label in labels], bool) | required
            base = np.flatnonzero(required).astype(np.int32)
            if self.required:
                held = np.diff(baskets.keep(required[baskets.codes]).offsets)
                baskets = baskets.take(np.flatnonzero(held == len(self.required)))
            baskets = baskets.keep(~dropped[baskets.codes])
        rows: list[tuple[Array, int]] = []
        codes = base
        if self.limits and len(baskets) >= least:
            codes = np.concatenate([base, np.flatnonzero(baskets.item_counts() >= least)])
            named = [labels[code] for code in codes.tolist()]
            rows = [row for limit in self.limits for row in limit.inequalities(named)]
        weights = np.zeros((len(rows), len(labels)), np.int64)
        for target, (row, _) in zip(weights, rows, strict=True):
            target[codes] = row
        bounds = np.array([bound for _, bound in rows], np.int64) - weights[:, base].sum(axis=1)
        lengths = self.min_length - len(base), self.max_length - len(base)
        return Problem(baskets, base, *lengths, weights, bounds)

"""Itemsets in baskets whose items are each present with some probability."""

from adsum_miners.probabilistic.api import most_probable, support_distribution, uncertain
from adsum_miners.probabilistic.result import (
    SupportDistribution,
    UncertainItemset,
    UncertainItemsets,
)

__all__ = [
    "SupportDistribution",
    "UncertainItemset",
    "UncertainItemsets",
    "most_probable",
    "support_distribution",
    "uncertain",
]

"""Itemsets ranked by a utility function."""

from adsum_miners.high_utility.api import utility
from adsum_miners.high_utility.result import UtilityItemset, UtilityItemsets

__all__ = ["UtilityItemset", "UtilityItemsets", "utility"]

"""Pattern mining and decision trees as plain functions.

Each name is imported at its first use, so importing the package loads no NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adsum_miners.association.api import rules as rules
    from adsum_miners.association.result import Recommendation as Recommendation
    from adsum_miners.association.result import Rule as Rule
    from adsum_miners.association.result import Rules as Rules
    from adsum_miners.baskets import Baskets as Baskets
    from adsum_miners.classics.dic import DynamicCounter as DynamicCounter
    from adsum_miners.classics.tolerant import fault_tolerant as fault_tolerant
    from adsum_miners.files import read_baskets as read_baskets
    from adsum_miners.files import read_sequences as read_sequences
    from adsum_miners.files import read_uncertain as read_uncertain
    from adsum_miners.files import read_utility as read_utility
    from adsum_miners.frequent.api import itemsets as itemsets
    from adsum_miners.frequent.constraints import Limit as Limit
    from adsum_miners.frequent.passes import Pass as Pass
    from adsum_miners.frequent.result import Itemset as Itemset
    from adsum_miners.frequent.result import Itemsets as Itemsets
    from adsum_miners.frequent.taxonomy import LevelItemset as LevelItemset
    from adsum_miners.frequent.taxonomy import LevelItemsets as LevelItemsets
    from adsum_miners.frequent.taxonomy import multilevel as multilevel
    from adsum_miners.high_utility import UtilityItemset as UtilityItemset
    from adsum_miners.high_utility import UtilityItemsets as UtilityItemsets
    from adsum_miners.high_utility import utility as utility
    from adsum_miners.memory import ResultTooLarge as ResultTooLarge
    from adsum_miners.probabilistic import SupportDistribution as SupportDistribution
    from adsum_miners.probabilistic import UncertainItemset as UncertainItemset
    from adsum_miners.probabilistic import UncertainItemsets as UncertainItemsets
    from adsum_miners.probabilistic import most_probable as most_probable
    from adsum_miners.probabilistic import support_distribution as support_distribution
    from adsum_miners.probabilistic import uncertain as uncertain
    from adsum_miners.sequential import SequencePattern as SequencePattern
    from adsum_miners.sequential import SequencePatterns as SequencePatterns
    from adsum_miners.sequential import Sequences as Sequences
    from adsum_miners.sequential import sequences as sequences
    from adsum_miners.trees import Tree as Tree
    from adsum_miners.trees import TreeRule as TreeRule
    from adsum_miners.trees import tree as tree
    from adsum_miners.weighted import WeightedBaskets as WeightedBaskets

# No module of this package may share a name with a function here: importing it would hide it.
_EXPORTS = {
    "association.api": ("rules",),
    "association.result": ("Recommendation", "Rule", "Rules"),
    "classics.dic": ("DynamicCounter",),
    "classics.tolerant": ("fault_tolerant",),
    "frequent.constraints": ("Limit",),
    "frequent.passes": ("Pass",),
    "frequent.taxonomy": ("LevelItemset", "LevelItemsets", "multilevel"),
    "baskets": ("Baskets",),
    "files": ("read_baskets", "read_sequences", "read_uncertain", "read_utility"),
    "frequent.api": ("itemsets",),
    "frequent.result": ("Itemset", "Itemsets"),
    "memory": ("ResultTooLarge",),
    "high_utility": ("UtilityItemset", "UtilityItemsets", "utility"),
    "probabilistic": (
        "SupportDistribution",
        "UncertainItemset",
        "UncertainItemsets",
        "most_probable",
        "support_distribution",
        "uncertain",
    ),
    "sequential": ("SequencePattern", "SequencePatterns", "Sequences", "sequences"),
    "trees": ("Tree", "TreeRule", "tree"),
    "weighted": ("WeightedBaskets",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__

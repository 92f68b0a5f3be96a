"""Decision trees: ID3, C4.5, SLIQ and SPRINT."""

from adsum_miners.trees.api import tree
from adsum_miners.trees.model import Tree, TreeRule

__all__ = ["Tree", "TreeRule", "tree"]

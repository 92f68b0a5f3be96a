"""Sequential patterns: PrefixSpan, AprioriAll and AprioriSome."""

from adsum_miners.sequential.api import sequences
from adsum_miners.sequential.database import Sequences
from adsum_miners.sequential.result import SequencePattern, SequencePatterns

__all__ = ["SequencePattern", "SequencePatterns", "Sequences", "sequences"]

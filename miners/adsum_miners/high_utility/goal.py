"""What a search for utility is asked to find."""

from typing import NamedTuple


class Goal(NamedTuple):
    """The limits that an itemset must meet, and how many of the best are wanted (0 for all)."""

    floor: float
    top: int
    least: int
    shortest: int
    longest: int


ADVICE = "raise min_utility, or give top or max_length"

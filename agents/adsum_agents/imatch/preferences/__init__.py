"""Ceteris paribus preferences over binary features.

An option is the collection of the features that it has:

    taste = Preferences(["funded over unfunded", "funded over remote", "remote if abroad"])
    taste.utility({"funded"}) > taste.utility({"remote"})
"""

from adsum_agents.imatch.preferences.model import Comparison, Preferences
from adsum_agents.imatch.preferences.statements import Contradiction, Question, Statement

__all__ = ["Comparison", "Contradiction", "Preferences", "Question", "Statement"]

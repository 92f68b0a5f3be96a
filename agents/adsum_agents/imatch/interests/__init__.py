"""Static interest matching: who fits what, judged from their texts."""

from adsum_agents.imatch.interests.counts import Reader
from adsum_agents.imatch.interests.matcher import Match, Matcher, Texts
from adsum_agents.imatch.interests.people import Group, experts, groups
from adsum_agents.imatch.interests.topics import Topics

__all__ = ["Group", "Match", "Matcher", "Reader", "Texts", "Topics", "experts", "groups"]

"""Places people within capacities, stably or for the highest total, and says why."""

from adsum_agents.imatch.assignment.market import Market, RankedMarket
from adsum_agents.imatch.assignment.outcome import Assignment, Placement, assign

__all__ = ["Assignment", "Market", "Placement", "RankedMarket", "assign"]

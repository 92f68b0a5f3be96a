"""Ranking outlooks with iMatch's preferences."""

from collections.abc import Sequence

from adsum_agents.imatch.preferences import Preferences
from adsum_ontologies.tourist import Outlook

HAPPY_SCORE = 0.65
NEAR_METRES = 300


def features(outlook: Outlook) -> set[str]:
    """What a rule can name: the category, the crowding, the flags, `happy` and `near`."""
    found = {outlook.venue.category, *outlook.flags}
    if outlook.crowding:
        found.add(outlook.crowding)
    if (outlook.score or 0) >= HAPPY_SCORE:
        found.add("happy")
    if outlook.metres is not None and outlook.metres <= NEAR_METRES:
        found.add("near")
    return found


def rank(outlooks: Sequence[Outlook], rules: Sequence[str]) -> list[Outlook]:
    """The preferred first, and those without data last. Ties keep their order."""
    return sorted(Preferences(rules).rank(outlooks, features), key=lambda o: not o.enough_data)


def check(rules: Sequence[str]) -> tuple[str, ...]:
    """The rules as they were understood. Raises `ValueError` if they cannot all hold."""
    return tuple(map(str, Preferences(rules).statements))

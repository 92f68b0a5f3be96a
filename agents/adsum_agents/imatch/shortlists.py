"""A matchmaker's searches through its listings. These run on a thread."""

from collections.abc import Mapping, Sequence

import numpy as np

from adsum_agents.imatch.interests import Matcher
from adsum_ontologies.imatch import Listing, Shortlist

LENGTH = 20
HALF_INTEREST = 0.5
"""The score that counts as an interest of one half, on a scale from 0 to 1."""

Entry = tuple[str, float, tuple[str, ...]]


def shortlists(listings: Mapping[str, Listing], asks: Sequence[Shortlist]) -> list[list[Entry]]:
    """For each ask, the agents that fit best, each with the interest and its reasons."""
    if not listings:
        return [[] for _ in asks]
    seekers = {str(number): ask.interests for number, ask in enumerate(asks)}
    matcher = Matcher(seekers, {agent: listing.interests for agent, listing in listings.items()})
    column = {agent: number for number, agent in enumerate(listings)}
    offered = {
        role: np.array([role in listing.offers for listing in listings.values()])
        for role in {ask.role for ask in asks}
    }
    pairs: list[tuple[int, int]] = []
    scores = matcher.scores()
    for row, ask in enumerate(asks):
        scores[row] *= offered[ask.role]
        scores[row, [column[agent] for agent in ask.without if agent in column]] = 0
        pairs += ((row, n) for n in np.argsort(-scores[row])[:LENGTH] if scores[row, n] > 0)
    people, items = np.array(pairs, np.intp).reshape(-1, 2).T
    found: list[list[Entry]] = [[] for _ in asks]
    for match in matcher.matches(people, items, scores[people, items]):
        interest = match.score / (match.score + HALF_INTEREST)
        found[int(match.person)].append(
            (match.item, interest, tuple(r[:100] for r in match.because))
        )
    return found

"""A matchmaker's searches through its listings. These run on a thread."""

import zlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from adsum_ontologies.imatch import Listing, Shortlist

if TYPE_CHECKING:
    from adsum_agents.imatch.interests import Reader

LENGTH = 20
HALF_INTEREST = 0.5
"""The score that counts as an interest of one half, on a scale from 0 to 1."""
FEW_LISTINGS = 200
"""Among more than these, enough people share a word or a topic without borrowing any."""

Entry = tuple[str, float, tuple[str, ...]]


class Shortlister:
    """Reads each listing once, however many searches go through it."""

    def __init__(self) -> None:
        self._reader: Reader | None = None

    def search(
        self, listings: Mapping[str, Listing], asks: Sequence[Shortlist]
    ) -> list[list[Entry]]:
        """For each ask, the agents that fit best, each with the interest and its reasons."""
        import numpy as np

        from adsum_agents.imatch.interests import Matcher, Reader
        from adsum_agents.imatch.interests.algebra import largest

        found: list[list[Entry]] = [[] for _ in asks]
        if not listings:
            return found
        self._reader = self._reader or Reader()
        matcher = Matcher(
            {str(number): ask.interests for number, ask in enumerate(asks)},
            {agent: listing.interests for agent, listing in listings.items()},
            topics=self._reader,
            borrow=len(listings) <= FEW_LISTINGS,
        )
        column = {agent: number for number, agent in enumerate(listings)}
        available = {
            role: np.array(
                [role in one.offers and role not in one.full for one in listings.values()]
            )
            for role in {ask.role for ask in asks}
        }
        pairs: list[tuple[int, int]] = []
        scores = matcher.scores()
        for row, ask in enumerate(asks):
            scores[row] *= available[ask.role]
            scores[row, [column[agent] for agent in ask.without if agent in column]] = 0
            # Each seeker starts elsewhere, so that among equals not all call on the same few.
            start = zlib.crc32(repr(ask.without).encode())
            fitting = np.roll(np.flatnonzero(scores[row] > 0), start)
            pairs += ((row, n) for n in fitting[largest(scores[row, fitting][None], LENGTH)[0][0]])
        people, items = np.array(pairs, np.intp).reshape(-1, 2).T
        for match in matcher.matches(people, items, scores[people, items]):
            interest = match.score / (match.score + HALF_INTEREST)
            because = tuple(reason[:100] for reason in match.because)
            found[int(match.person)].append((match.item, interest, because))
        return found

"""Reputation: the chance that meeting somebody goes well, from the ratings of those who did.

The estimate is the mean of a beta distribution over good and bad ratings that fade. A rating
counts by its author's standing, which flows from anchors along good ratings and is shared out, not
copied, at each step. Accounts that only praise each other therefore gain none. Where evidence is
thin, the estimate is what people with standing have lately met with, for trouble comes in waves.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

DAY = 86_400
HALF_LIFE = 90 * DAY
SUPERSEDED = 0.2
"""How much of the earlier evidence each rating of full standing displaces."""
COMPLAINT_WEIGHT = 2.0
PRIOR, PRIOR_WEIGHT = 0.85, 2.0
CLIMATE_HALF_LIFE, CLIMATE_WEIGHT = DAY / 4, 20.0
OUTLOOK_HALF_LIFE, OUTLOOK_WEIGHT = 180 * DAY, 5.0
PASSED_ON, FULL_STANDING = 0.8, 1 / 3
STRANGERS_WEIGHT = 0.5
"""All raters without standing, however many, count together as this much of one rating."""
PROBATION = 30 * DAY
REFRESH = 0.01
"""Standing is worked out again when the ratings have grown by this share."""


class Rating(NamedTuple):
    """One person's verdict on another, at a time in seconds."""

    rater: str
    rated: str
    good: bool
    at: float


class Reputation:
    """The ratings of a community.

    The anchors are the people in `vouched`. With nobody vouched for, they are those who have taken
    part for 30 days and since the first half of the community's life.
    """

    def __init__(self, ratings: Iterable[Rating] = (), vouched: Collection[str] = ()) -> None:
        self._vouched = set(vouched)
        self._received: defaultdict[str, dict[str, Rating]] = defaultdict(dict)
        self._given: defaultdict[str, dict[str, Rating]] = defaultdict(dict)
        self._in_order: dict[tuple[str, str], Rating] = {}
        self._lately: tuple[float, float] | None = None
        self._joined: dict[str, float] = {}
        self._standing: dict[str, float] = {}
        self._count = self._stale_from = 0
        self._latest = float("-inf")
        for rating in sorted(ratings, key=lambda rating: rating.at):
            self.add(rating)

    def add(self, rating: Rating) -> None:
        """Record the newest rating. It replaces any earlier one between the same two people."""
        if rating.rater == rating.rated:
            raise ValueError("nobody can rate themselves")
        self._received[rating.rated].pop(rating.rater, None)
        self._received[rating.rated][rating.rater] = self._given[rating.rater][rating.rated] = (
            rating
        )
        for person in rating.rater, rating.rated:
            self._joined.setdefault(person, rating.at)
        self._in_order.pop(rating[:2], None)
        self._in_order[rating[:2]] = rating
        self._count += 1
        self._latest = max(self._latest, rating.at)
        self._lately = None

    def ratings(self, person: str) -> int:
        """How many people have rated somebody."""
        return len(self._received.get(person, ()))

    def score(self, person: str, now: float, viewer: str | None = None) -> float:
        """From 0 to 1. A `viewer` trusts their own rating fully, and where evidence is thin
        expects what they have usually met with.
        """
        good, bad = [0.0, 0.0], [0.0, 0.0]  # from those with standing, and from strangers
        left = 1.0
        for rating in reversed(self._received.get(person, {}).values()):
            standing = 1.0 if rating.rater == viewer else self.standing(rating.rater)
            weight = left * _faded(now - rating.at, HALF_LIFE)
            tally = good if rating.good else bad
            tally[0] += weight * standing
            tally[1] += weight * (1 - standing)
            left *= 1 - SUPERSEDED * standing
        pooled = STRANGERS_WEIGHT / max(STRANGERS_WEIGHT, good[1] + bad[1])
        praise, complaints = (known + pooled * strange for known, strange in (good, bad))
        expected = PRIOR_WEIGHT * self._outlook(viewer, now)
        return (praise + expected) / (praise + COMPLAINT_WEIGHT * complaints + PRIOR_WEIGHT)

    def standing(self, person: str) -> float:
        """How much somebody's ratings count, from 0 to 1."""
        if self._count > self._stale_from:
            self._standing = self._spread_standing()
            self._stale_from = int(self._count * (1 + REFRESH))
        return min(1.0, self._standing.get(person, 0) / FULL_STANDING)

    def _climate(self, now: float) -> float:
        """The share of the whole community's latest ratings that were good."""
        latest = self._latest
        if self._lately is None:
            good = total = 0.0
            for rating in reversed(self._in_order.values()):
                if (weight := _faded(latest - rating.at, CLIMATE_HALF_LIFE)) < 0.001:
                    break
                weight *= self.standing(rating.rater)
                good, total = good + weight * rating.good, total + weight
            self._lately = good, total
        good, total = (part * _faded(now - latest, CLIMATE_HALF_LIFE) for part in self._lately)
        return (good + PRIOR * CLIMATE_WEIGHT) / (total + CLIMATE_WEIGHT)

    def _outlook(self, viewer: str | None, now: float) -> float:
        good, total = self._climate(now) * OUTLOOK_WEIGHT, OUTLOOK_WEIGHT
        for rating in self._given.get(viewer or "", {}).values():
            weight = _faded(now - rating.at, OUTLOOK_HALF_LIFE)
            good, total = good + weight * rating.good, total + weight
        return good / total

    def _anchors(self) -> Collection[str]:
        cut = min((min(self._joined.values()) + self._latest) / 2, self._latest - PROBATION)
        return self._vouched or [person for person, at in self._joined.items() if at <= cut]

    def _spread_standing(self) -> dict[str, float]:
        """Personalised PageRank, by pushing each person's unspent share to those they praised."""
        praised = {
            rater: [rating.rated for rating in given.values() if rating.good]
            for rater, given in self._given.items()
        }
        standing: defaultdict[str, float] = defaultdict(float)
        unspent = dict.fromkeys(self._anchors(), 1.0)
        while unspent:
            passed: defaultdict[str, float] = defaultdict(float)
            for person, amount in unspent.items():
                standing[person] += amount
                if amount > 0.005 and (friends := praised.get(person)):
                    share = PASSED_ON * amount / len(friends)
                    for friend in friends:
                        passed[friend] += share
            unspent = passed
        return standing


def _faded(age: float, half_life: float) -> float:
    return float(0.5 ** (max(age, 0) / half_life))

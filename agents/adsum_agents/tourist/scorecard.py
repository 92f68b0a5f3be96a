"""Scoring a simulation: how often the recommended venue is among the truly best three."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from adsum_agents.tourist.estimator import Estimator
from adsum_agents.tourist.world import DAY, HOUR, World
from adsum_ontologies.tourist import Outlook, Policy

ASKING_HOURS = range(12, 23)


def asking_times(world: World, day: int) -> list[float]:
    """When a pick is scored: at half past each hour in which people eat."""
    return [world.start + day * DAY + (hour + 0.5) * HOUR for hour in ASKING_HOURS]


class _Exact:
    """The mine's estimator on the mine's windows, with no noise."""

    def __init__(self, world: World, policy: Policy) -> None:
        self._venues, self._policy = world.venues, policy
        self._estimator = Estimator({}, policy, exact=True)
        self._window = policy.window(world.start)
        self._open: Counter[tuple[str, bool]] = Counter()

    def record(self, venue: str, happy: bool, now: float) -> None:
        self._advance(now)
        self._open[venue, happy] += 1

    def scores(self, now: float) -> dict[str, float]:
        self._advance(now)
        return _scores([self._estimator.outlook(venue, now) for venue in self._venues])

    def _advance(self, now: float) -> None:
        while self._window < self._policy.window(now):
            seen, self._open = self._open, Counter()
            counts = {v.id: (seen[v.id, True], seen[v.id, False]) for v in self._venues}
            self._estimator.update(self._window, counts)
            self._window += 1


class Scorecard:
    """Compares the mine's picks with three rivals that see exact verdicts. Call it in time order.

    The rival without privacy has the same verdicts as the mine, without the noise. The unlimited
    one also has those past a visitor's daily limit. So has the stale one, which picks yesterday's
    best average.
    """

    def __init__(self, world: World, policy: Policy) -> None:
        self._world, self._policy = world, policy
        self._same, self._unlimited = _Exact(world, policy), _Exact(world, policy)
        self._given: Counter[tuple[str, int]] = Counter()
        self._days: defaultdict[int, Counter[tuple[str, bool]]] = defaultdict(Counter)
        self._hits: Counter[str] = Counter()
        self.picks = self.reports = 0

    def record(self, visitor: str, venue: str, happy: bool, now: float) -> None:
        """Note a device's verdict."""
        self._unlimited.record(venue, happy, now)
        self._days[self._day(now)][venue, happy] += 1
        self._given[visitor, self._policy.day(now)] += 1
        if self._given[visitor, self._policy.day(now)] <= self._policy.reports_per_day:
            self._same.record(venue, happy, now)
            self.reports += 1

    def judge(self, published: Sequence[Outlook], now: float) -> None:
        """Score the mine's answer for all venues. Having no pick counts as a miss."""
        yesterday = self._days[self._day(now) - 1]
        averages = {
            venue: yesterday[venue, True] / (yesterday[venue, True] + yesterday[venue, False])
            for venue, _ in yesterday
        }
        best = self._world.best(now)
        self.picks += 1
        for name, scores in (
            ("top3_rate", _scores(published)),
            ("top3_rate_without_privacy", self._same.scores(now)),
            ("top3_rate_unlimited", self._unlimited.scores(now)),
            ("top3_rate_stale", averages),
        ):
            self._hits[name] += max(scores, key=scores.__getitem__, default=None) in best

    def rates(self) -> dict[str, float]:
        """The share of hits for the mine and for each rival, once a pick is judged."""
        return {name: hits / self.picks for name, hits in self._hits.items()}

    def _day(self, time: float) -> int:
        return int((time - self._world.start) // DAY)


def _scores(outlooks: Sequence[Outlook]) -> dict[str, float]:
    return {o.venue.id: o.score for o in outlooks if o.score is not None}

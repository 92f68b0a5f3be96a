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


class Scorecard:
    """Compares the mine's picks with two rivals that see exact verdicts. Call it in time order.

    The rival without privacy is the same estimator on the same windows, with no noise and no
    limit on a visitor's reports. The stale rival picks yesterday's best average.
    """

    def __init__(self, world: World, policy: Policy) -> None:
        self._world, self._policy = world, policy
        self._exact = Estimator({}, policy, noise=0)
        self._window = policy.window(world.start)
        self._open: Counter[tuple[str, bool]] = Counter()
        self._days: defaultdict[int, Counter[tuple[str, bool]]] = defaultdict(Counter)
        self._hits: Counter[str] = Counter()
        self.picks = 0

    def record(self, venue: str, happy: bool, now: float) -> None:
        """Note a device's verdict, when it reaches the mine or would have but for the limit."""
        self._advance(now)
        self._open[venue, happy] += 1
        self._days[self._day(now)][venue, happy] += 1

    def judge(self, published: Sequence[Outlook], now: float) -> None:
        """Score the mine's answer for all venues. Having no pick counts as a miss."""
        self._advance(now)
        yesterday = self._days[self._day(now) - 1]
        averages = {
            venue: yesterday[venue, True] / (yesterday[venue, True] + yesterday[venue, False])
            for venue, _ in yesterday
        }
        exact = [self._exact.outlook(venue, now) for venue in self._world.venues]
        best = self._world.best(now)
        self.picks += 1
        for name, scores in (
            ("top3_rate", _scores(published)),
            ("top3_rate_without_privacy", _scores(exact)),
            ("top3_rate_stale", averages),
        ):
            self._hits[name] += max(scores, key=scores.__getitem__, default=None) in best

    def rates(self) -> dict[str, float]:
        """`top3_rate`, `top3_rate_without_privacy` and `top3_rate_stale`, once a pick is judged."""
        return {name: hits / self.picks for name, hits in self._hits.items()}

    def _day(self, time: float) -> int:
        return int((time - self._world.start) // DAY)

    def _advance(self, now: float) -> None:
        while self._window < self._policy.window(now):
            seen, self._open = self._open, Counter()
            counts = {v.id: (seen[v.id, True], seen[v.id, False]) for v in self._world.venues}
            self._exact.update(self._window, counts)
            self._window += 1


def _scores(outlooks: Sequence[Outlook]) -> dict[str, float]:
    return {o.venue.id: o.score for o in outlooks if o.score is not None}

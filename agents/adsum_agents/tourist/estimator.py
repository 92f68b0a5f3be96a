"""Scores, crowding and flags, from published counts alone.

Each venue has a Kalman filter over two parts of its share of happy guests: its usual level, and
a departure from it that fades. What is kept of a venue does not grow with its history.
"""

from collections.abc import Mapping
from math import exp, sqrt

from pydantic import BaseModel

from adsum_agents.tourist.noise import guest_noise, town_noise
from adsum_agents.tourist.store import Store
from adsum_ontologies.tourist import Flag, Outlook, Policy, Venue

DAY = 86_400
PRIOR_SHARE = 0.6
USUAL_SPREAD, USUAL_DRIFT_PER_DAY = 0.12, 0.01
DEPARTURE_SPREAD, DEPARTURE_SECONDS = 0.08, DAY
CROWD_SPREAD = 0.3  # how far a crowd differs from the expected one, besides chance
CROWD_MEMORY_DAYS = 7
VISITS_HALF_LIFE = 28 * DAY
FEWEST_REPORTS, NOISE_MARGIN = 10, 4.0
FLAG_AFTER_DAYS, FLAG_SHARE_SIGMAS, FLAG_CROWD_SIGMAS = 3, 2.0, 3.5


class Trend(BaseModel):
    """What is known of a venue at the end of `window`."""

    window: int
    releases: int = 0
    usual: float = PRIOR_SHARE
    departure: float = 0
    usual_variance: float = USUAL_SPREAD**2
    departure_variance: float = DEPARTURE_SPREAD**2
    covariance: float = 0
    visits: float = 0  # a fading sum of all published totals
    recent: list[int] = []  # the published totals of the last day, newest first
    usual_crowd: dict[int, float] = {}  # by window of the day
    guests: float = 0
    crowd_surprise: float = 0
    load: float = 0  # the window's visits, as a share of the usual peak

    @property
    def variance(self) -> float:
        """Of the share of happy guests, which is `usual + departure`."""
        return self.usual_variance + 2 * self.covariance + self.departure_variance

    def age(self, seconds: float) -> None:
        """Let time pass with no evidence."""
        kept = exp(-seconds / DEPARTURE_SECONDS)
        self.departure *= kept
        self.covariance *= kept
        self.departure_variance *= kept**2
        self.departure_variance += DEPARTURE_SPREAD**2 * (1 - kept**2)
        self.usual_variance += USUAL_DRIFT_PER_DAY**2 * seconds / DAY

    def observe(self, happy: int, unhappy: int, guests: float, noise: float) -> None:
        """Take in noisy counts, by the surplus of happy guests: noise would bias a ratio."""
        if guests <= 0:
            return
        share = self.usual + self.departure
        surplus = happy - share * (happy + unhappy)
        bounded = min(max(share, 0.1), 0.9)
        error = guests * bounded * (1 - bounded) + noise * (bounded**2 + (1 - bounded) ** 2)
        total = guests**2 * self.variance + error
        with_usual = guests * (self.usual_variance + self.covariance)
        with_departure = guests * (self.departure_variance + self.covariance)
        self.usual += with_usual * surplus / total
        self.departure += with_departure * surplus / total
        self.usual_variance -= with_usual**2 / total
        self.departure_variance -= with_departure**2 / total
        self.covariance -= with_usual * with_departure / total


class Estimator:
    """Follows the venues through releases, which carry the policy's noise unless `exact`."""

    def __init__(self, store: Store, policy: Policy, *, exact: bool = False) -> None:
        self._store, self._policy = store, policy
        self._noise = 0 if exact else guest_noise(policy).variance

    def update(self, window: int, counts: Mapping[str, tuple[int, int]], others: int = 0) -> None:
        """Take in every venue's happy and unhappy counts, and the town's other visits."""
        trends = {venue: self._trend(venue) or Trend(window=window) for venue in counts}
        weights = {venue: max(trend.visits, 0) + FEWEST_REPORTS for venue, trend in trends.items()}
        in_town, all_weights = max(0, sum(map(sum, counts.values()))), sum(weights.values())
        hour = window % self._policy.windows_per_day
        fullest = max(map(sum, counts.values()), default=0)
        scales = self._visits_per_verdict(hour, in_town, others)
        for venue, (happy, unhappy) in counts.items():
            trend, total = trends[venue], happy + unhappy
            elapsed = self._policy.opens(window) - self._policy.opens(trend.window)
            trend.age(elapsed)
            trend.guests = self._guests(total, expected=in_town * weights[venue] / all_weights)
            trend.observe(happy, unhappy, trend.guests, self._noise)
            self._follow_crowd(trend, hour, total)
            peak = max(crowd * scales.get(at, 1) for at, crowd in trend.usual_crowd.items())
            if trend.releases < self._policy.windows_per_day:  # its own peak may be yet to come
                peak = max(peak, fullest * scales[hour])
            trend.load = trend.guests * scales[hour] / max(peak, FEWEST_REPORTS)
            trend.visits = trend.visits * 0.5 ** (elapsed / VISITS_HALF_LIFE) + total
            unseen = [0] * min(window - trend.window - 1, self._policy.windows_per_day)
            trend.recent = [total, *unseen, *trend.recent][: self._policy.windows_per_day]
            trend.window, trend.releases = window, trend.releases + 1
            self._store[f"trend/{venue}"] = trend.model_dump(mode="json")

    def outlook(self, venue: Venue, now: float) -> Outlook:
        """What the releases so far say of a venue now. Evidence older than a day does not count."""
        trend = self._trend(venue.id)
        since = self._evidence_from(trend, now) if trend else None
        if trend is None or since is None:
            return Outlook(venue=venue, enough_data=False)
        until = self._policy.opens(trend.window + 1)
        flags = self._flags(trend)
        trend.age(max(0, now - until) + self._policy.window_minutes * 30)  # from mid-window
        return Outlook(
            venue=venue,
            enough_data=True,
            score=round(min(max(trend.usual + trend.departure, 0), 1), 4),
            uncertainty=round(sqrt(trend.variance), 4),
            guests=round(trend.guests),
            crowding="quiet"
            if trend.load < 1 / 3
            else "moderate"
            if trend.load < 2 / 3
            else "busy",
            evidence_from=since,
            evidence_until=until,
            flags=flags,
        )

    def visits(self, venue: str) -> tuple[float, float]:
        """A venue's published visits, with old ones fading, and the variance of their noise."""
        trend = self._trend(venue)
        if trend is None:
            return 0, 0
        kept = 0.25 ** (self._policy.window_minutes * 60 / VISITS_HALF_LIFE)
        return trend.visits, 2 * self._noise * (1 - kept**trend.releases) / (1 - kept)

    def keep_only(self, venues: set[str]) -> None:
        """Forget the venues that are not among these."""
        for key in [key for key in self._store if key.startswith("trend/")]:
            if key.removeprefix("trend/") not in venues:
                del self._store[key]

    def _trend(self, venue: str) -> Trend | None:
        saved = self._store.get(f"trend/{venue}")
        return None if saved is None else Trend.model_validate(saved)

    def _guests(self, total: int, expected: float) -> float:
        """A noisy total, drawn towards the venue's usual part of the town's crowd."""
        spread = 1 + expected + (CROWD_SPREAD * expected) ** 2
        # Noise is rarely this large, so a greater gap is real, however unexpected.
        most = NOISE_MARGIN * sqrt(2 * self._noise)
        pull = (expected - total) * 2 * self._noise / (spread + 2 * self._noise)
        return max(0.0, total + min(max(pull, -most), most))

    def _visits_per_verdict(self, hour: int, verdicts: int, others: int) -> dict[int, float]:
        """For each window of the day. It is higher late in the day, when verdicts are used up.

        It is the slope of other visits on verdicts over recent days, drawn towards 1 ± 1.
        """
        sums = self._store.get("turnout", {})
        product, square = (
            kept * (1 - 1 / CROWD_MEMORY_DAYS) for kept in sums.get(str(hour), (0, 0))
        )
        sums = sums | {str(hour): [product + verdicts * others, square + verdicts**2]}
        self._store["turnout"] = sums
        noise = town_noise(self._policy).variance
        return {int(at): 1 + max(0, (p + noise) / (s + noise)) for at, (p, s) in sums.items()}

    def _follow_crowd(self, trend: Trend, hour: int, total: int) -> None:
        days = min(trend.releases // self._policy.windows_per_day, CROWD_MEMORY_DAYS)
        usual = trend.usual_crowd.get(hour, total)
        crowd = max(usual, 1)
        variance = (2 * self._noise + crowd + (CROWD_SPREAD / 2 * crowd) ** 2) * (
            1 + 1 / max(days, 1)
        )
        trend.crowd_surprise = (total - usual) / sqrt(variance)
        trend.usual_crowd[hour] = usual + (total - usual) / (days + 1)

    def _evidence_from(self, trend: Trend, now: float) -> float | None:
        """The start of the fewest latest windows that hold more reports than noise could fake."""
        reports = 0
        for back, total in enumerate(trend.recent):
            window = trend.window - back
            if window < self._policy.window(now) - self._policy.windows_per_day:
                break
            reports += total
            if reports >= max(FEWEST_REPORTS, NOISE_MARGIN * sqrt(2 * self._noise * (back + 1))):
                return self._policy.opens(window)
        return None

    def _flags(self, trend: Trend) -> tuple[Flag, ...]:
        if trend.releases <= FLAG_AFTER_DAYS * self._policy.windows_per_day:
            return ()
        flags: list[Flag] = []
        if abs(trend.departure) > FLAG_SHARE_SIGMAS * sqrt(trend.departure_variance):
            flags.append("happier-than-usual" if trend.departure > 0 else "less-happy-than-usual")
        if abs(trend.crowd_surprise) > FLAG_CROWD_SIGMAS:
            flags.append("busier-than-usual" if trend.crowd_surprise > 0 else "quieter-than-usual")
        return tuple(flags)

"""A simulated old town: venues of hidden, drifting quality, and the tourists who eat there.

Only a simulation's driver and its scoring may import this module. Agents get what a phone and a
till would get: fixes, purchases, taps and radio contact.

The constants are the test that the estimator has to pass, so they are not to be eased.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import cos, exp, log, sin, sqrt, tau
from random import Random

from adsum_agents.tourist.geo import Fix, Point, metres, shifted
from adsum_ontologies.tourist import Venue

MINUTE, HOUR, DAY = 60, 3600, 86_400

CENTRE = Point(44.8176, 20.4569)
TOWN_METRES = 1200
VENUE_SPACING = 50
KINDS = (("restaurant", 60), ("restaurant", 75), ("bistro", 45))  # category, usual minutes
USUAL_STAY_ERROR = 0.08  # the listed usual stay is off by this much, in log units
APPEAL_SPREAD = 0.3  # how much fuller some venues are, whatever their quality, in log units

# Quality is the chance that a guest is happy. These are on its logit scale.
MEAN_QUALITY = 0.5
LASTING_SPREAD = 0.55
DRIFT_SPREAD = 0.55
DRIFT_SECONDS = DAY  # the drift's correlation falls to 1/e in this time
DRIFT_STEP = 15 * MINUTE
BAD_SPELL_EVERY, BAD_SPELL_LASTS, BAD_SPELL_DEPTH = 10 * DAY, 6 * HOUR, 1.5

MEALS = ((12.5, 0.8), (16.0, 0.25), (19.5, 0.8))  # hour of the day, chance of going
MEAL_SPREAD = 1.1 * HOUR
WALK_METRES = 700  # a venue this much further away is 1/e as likely to be next
RETURN_CHANCE = 0.12  # of going back to the last place that pleased
STAY_SPREAD = 0.3
HAPPY_STAY, UNHAPPY_STAY = 0.12, -0.25  # against the usual stay, in log units
WALK_OUT_CHANCE, WALK_OUT_STAY = 0.15, 0.3  # for the unhappy
HAPPY_REORDER, UNHAPPY_REORDER = 0.45, 0.12
TAP_CHANCE, TAP_TRUTH = 0.25, 0.9

FIX_SECONDS = 2 * MINUTE
GPS_ERROR = 12.0  # metres on each axis
GPS_MEMORY = 0.6  # correlation between one error and the next
WILD_CHANCE, WILD_ERROR = 0.03, 150.0  # reflections, which claim the usual accuracy
GAP_CHANCE, GAP_MEAN = 0.04, 8 * MINUTE
WALK_SPEED = 1.2
WALK_AWAY = 20 * MINUTE  # a trace goes on this long after the visit

OFFLINE_CHANCE = 0.25  # for each device and hour
RADIO_METRES = 60


@dataclass(frozen=True, slots=True)
class Outing:
    """One tourist's visit to one venue. The first purchase is made on arrival."""

    tourist: str
    venue: Venue
    arrives: float
    leaves: float
    purchases: tuple[float, ...]
    rating: bool | None
    happy: bool  # hidden from agents
    trace_seed: int

    def fixes(self) -> Iterator[Fix]:
        """What the phone measures, from arrival until the tourist is well away."""
        rng = Random(self.trace_seed)
        heading = rng.uniform(0, tau)
        east, north = rng.gauss(0, GPS_ERROR), rng.gauss(0, GPS_ERROR)
        fresh_error = GPS_ERROR * sqrt(1 - GPS_MEMORY**2)
        time = self.arrives
        while time < self.leaves + WALK_AWAY:
            east = GPS_MEMORY * east + rng.gauss(0, fresh_error)
            north = GPS_MEMORY * north + rng.gauss(0, fresh_error)
            walked = max(0.0, time - self.leaves) * WALK_SPEED
            x, y = east + walked * cos(heading), north + walked * sin(heading)
            if rng.random() < WILD_CHANCE:
                x, y = rng.gauss(x, WILD_ERROR), rng.gauss(y, WILD_ERROR)
            yield Fix(time, *shifted(self.venue, x, y))
            time += FIX_SECONDS
            if rng.random() < GAP_CHANCE:
                time += rng.expovariate(1 / GAP_MEAN)


class _Quality:
    """One venue's quality through time: a lasting level, a drift around it, and bad spells."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._level = rng.gauss(MEAN_QUALITY, LASTING_SPREAD)
        self._drift = rng.gauss(0, DRIFT_SPREAD)
        self._bad_steps = 0
        self._steps: list[float] = []

    def at(self, elapsed: float) -> float:
        step = max(0, int(elapsed // DRIFT_STEP))
        while len(self._steps) <= step:
            kept = exp(-DRIFT_STEP / DRIFT_SECONDS)
            self._drift = self._rng.gauss(kept * self._drift, DRIFT_SPREAD * sqrt(1 - kept**2))
            self._bad_steps = max(0, self._bad_steps - 1)
            if self._rng.random() < DRIFT_STEP / BAD_SPELL_EVERY:
                self._bad_steps = BAD_SPELL_LASTS // DRIFT_STEP
            logit = self._level + self._drift - (BAD_SPELL_DEPTH if self._bad_steps else 0)
            self._steps.append(1 / (1 + exp(-logit)))
        return self._steps[step]


class World:
    """The town. One seed gives the same venues and quality, whatever the number of tourists."""

    def __init__(
        self, tourists: int, seed: int, *, venues: int | Sequence[Venue] = 30, start: float = 0
    ) -> None:
        if tourists < 1 or (isinstance(venues, int) and not 2 <= venues <= 200):
            raise ValueError("a town needs at least 1 tourist, and 2 to 200 venues")
        self.seed, self.start = seed, start
        self.tourists = [f"tourist-{n}" for n in range(1, tourists + 1)]
        rng = Random(f"town {seed}")
        self.venues = _lay_out(venues, rng) if isinstance(venues, int) else list(venues)
        self._quality = {v.id: _Quality(Random(f"quality {seed} {v.id}")) for v in self.venues}
        self._stay = {
            v.id: v.usual_minutes * MINUTE * rng.lognormvariate(0, USUAL_STAY_ERROR)
            for v in self.venues
        }
        self._appeal = [rng.lognormvariate(0, APPEAL_SPREAD) for _ in self.venues]
        self._pull = {
            here.id: [
                0 if there is here else appeal * exp(-metres(here, there) / WALK_METRES)
                for there, appeal in zip(self.venues, self._appeal, strict=True)
            ]
            for here in self.venues
        }

    def quality(self, venue: str, time: float) -> float:
        """The hidden chance that a guest who arrives at this time is happy."""
        return self._quality[venue].at(time - self.start)

    def best(self, time: float, top: int = 3) -> list[str]:
        """The venues that are truly best at this time."""
        return sorted(self._quality, key=lambda venue: -self.quality(venue, time))[:top]

    def days(self) -> Iterator[list[Outing]]:
        """Each day's outings in order of arrival, without end."""
        rng = Random(f"tourists {self.seed}")
        liked: dict[str, Venue] = {}
        for day in count():
            midnight = self.start + day * DAY
            outings = [o for t in self.tourists for o in self._day_of(t, midnight, liked, rng)]
            yield sorted(outings, key=lambda outing: outing.arrives)

    def _day_of(
        self, tourist: str, midnight: float, liked: dict[str, Venue], rng: Random
    ) -> Iterator[Outing]:
        free, pull = midnight, self._appeal
        for hour, chance in MEALS:
            if rng.random() >= chance:
                continue
            arrives = max(free, rng.gauss(midnight + hour * HOUR, MEAL_SPREAD))
            returns = tourist in liked and rng.random() < RETURN_CHANCE
            venue = liked[tourist] if returns else rng.choices(self.venues, pull)[0]
            outing = self._outing(tourist, venue, arrives, rng)
            if outing.happy:
                liked[tourist] = venue
            elif liked.get(tourist) is venue:
                del liked[tourist]
            free, pull = outing.leaves + WALK_AWAY, self._pull[venue.id]
            yield outing

    def _outing(self, tourist: str, venue: Venue, arrives: float, rng: Random) -> Outing:
        happy = rng.random() < self.quality(venue.id, arrives)
        shift = HAPPY_STAY if happy else UNHAPPY_STAY
        if not happy and rng.random() < WALK_OUT_CHANCE:
            shift = log(WALK_OUT_STAY)
        leaves = arrives + self._stay[venue.id] * rng.lognormvariate(shift, STAY_SPREAD)
        purchases = [arrives]
        while rng.random() < (HAPPY_REORDER if happy else UNHAPPY_REORDER):
            purchases.append(rng.uniform(purchases[-1], leaves))
        rating = happy == (rng.random() < TAP_TRUTH) if rng.random() < TAP_CHANCE else None
        return Outing(
            tourist, venue, arrives, leaves, tuple(purchases), rating, happy, rng.getrandbits(64)
        )


def _lay_out(venues: int, rng: Random) -> list[Venue]:
    placed: list[Venue] = []
    while len(placed) < venues:
        spot = shifted(CENTRE, *(TOWN_METRES * (rng.random() - 0.5) for _ in range(2)))
        if all(metres(spot, other) >= VENUE_SPACING for other in placed):
            number = len(placed) + 1
            category, minutes = rng.choice(KINDS)
            placed.append(
                Venue(
                    id=f"v{number:02}",
                    name=f"{category.title()} {number}",
                    category=category,
                    lat=spot.lat,
                    lon=spot.lon,
                    usual_minutes=minutes,
                )
            )
    return placed


class SimulatedRadio:
    """A `Radio` for some outings. Uplinks come and go by the hour.

    A device is in range of the guests of its venue, and of venues close by, from its arrival
    until it has walked away.
    """

    def __init__(self, outings: Sequence[Outing], seed: int) -> None:
        self._seed = seed
        self._of_tourist: dict[str, list[Outing]] = defaultdict(list)
        self._guests: dict[tuple[str, int], list[Outing]] = defaultdict(list)
        for outing in outings:
            self._of_tourist[outing.tourist].append(outing)
            for hour in range(int(outing.arrives // HOUR), int(outing.leaves // HOUR) + 1):
                self._guests[outing.venue.id, hour].append(outing)
        venues = {outing.venue.id: outing.venue for outing in outings}.values()
        self._in_range = {
            a.id: [b.id for b in venues if metres(a, b) <= RADIO_METRES] for a in venues
        }

    def has_uplink(self, device: str, now: float) -> bool:
        return Random(f"uplink {self._seed} {device} {int(now // HOUR)}").random() >= OFFLINE_CHANCE

    def neighbours(self, device: str, now: float) -> Iterator[str]:
        return (
            guest.tourist
            for own in self._of_tourist.get(device, ())
            if own.arrives <= now < own.leaves + WALK_AWAY
            for venue in self._in_range[own.venue.id]
            for guest in self._guests.get((venue, int(now // HOUR)), ())
            if guest.arrives <= now < guest.leaves and guest.tourist != device
        )

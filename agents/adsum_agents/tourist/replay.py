"""Real visits as a world. Who went where, and at what time of day, is real; the rest is not."""

from cmath import phase, rect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC
from itertools import count
from math import tau
from pathlib import Path
from random import Random
from unicodedata import normalize

from adsum_agents.tourist.mine import MOST_VENUES
from adsum_agents.tourist.world import DAY, HOUR, WALK_AWAY, Outing, World
from adsum_miners.tables import Column, Table, read_table
from adsum_ontologies.tourist import Venue

VISITOR: Column = ("visitor", "user id", "user", "tourist")
VENUE: Column = ("venue", "poi id", "venue id", "poi")
TIME: Column = ("time", "start time", "start", "arrives")

BUSIEST = 16 * HOUR  # as in a simulated town

Trip = list[tuple[float, Venue]]
"""One visitor's stops on one day, each with its seconds since midnight."""


def read_trips(visits: Path, venues: Sequence[Venue]) -> list[Trip]:
    """The trips in a table with a visitor, a venue and a time in each row."""
    table = read_table(visits, required=[VISITOR, VENUE, TIME])
    known = {venue.id: venue for venue in venues}
    loosely: dict[str, Venue | None] = {}  # None where several venues answer to it
    for one in venues:
        for key in {_folded(one.id), _folded(one.name or one.id)}:
            loosely[key] = None if key in loosely else one
    trips: dict[tuple[str, float], Trip] = defaultdict(list)
    rows = zip(_turned(_times(table)), table.text(VISITOR), table.text(VENUE), count())
    for time, visitor, label, row in sorted(rows):
        venue = known.get(label) or loosely.get(_folded(label))
        if venue is None:
            raise ValueError(f"{table.where(row)}: {label!r} is not the id or name of one venue")
        trips[_folded(visitor), time // DAY].append((time % DAY, venue))
    if not trips:
        raise ValueError(f"{visits} has no visits")
    return list(trips.values())


def _folded(text: str) -> str:
    return normalize("NFKC", text).casefold()


def _turned(times: list[float]) -> list[float]:
    """Shifted by whole hours, so that in any time zone days end at night and picks come by day."""
    middle = phase(sum(rect(1, time % DAY / DAY * tau) for time in times)) / tau * DAY
    shift = round((BUSIEST - middle) / HOUR) * HOUR
    return [time + shift for time in times]


def _times(table: Table) -> list[float]:
    """Seconds, by the clock on the wall. Unix times may be from any year, even before 1970."""
    if table.is_numeric(TIME):
        numbers = [time or 0 for time in table.numbers(TIME, required=True)]
        if DAY < max(numbers, default=0) < 1e11:  # neither a spreadsheet's days nor milliseconds
            return numbers
    moments = table.dates(TIME, required=True)
    return [moment.replace(tzinfo=UTC).timestamp() for moment in moments if moment]


class Replay(World):
    """Trips from any number of years, dealt out over a few days so that there is enough data.

    Stays and happiness are simulated, and a stop waits until the stay before it is over.
    """

    def __init__(self, trips: list[Trip], venues: Sequence[Venue], days: int, seed: int) -> None:
        if not 2 <= len(venues) <= MOST_VENUES:
            raise ValueError(f"a replay takes 2 to {MOST_VENUES} venues, not {len(venues)}")
        super().__init__(len(trips), seed, venues=venues)
        self._trips, self._over = trips, days

    def days(self) -> Iterator[list[Outing]]:
        rng = Random(f"replay {self.seed}")
        days: list[list[Outing]] = [[] for _ in range(self._over)]
        for tourist, trip in zip(self.tourists, self._trips, strict=True):
            day, free = rng.randrange(self._over), self.start
            for time, venue in trip:
                outing = self._outing(tourist, venue, max(free, self.start + day * DAY + time), rng)
                days[day].append(outing)
                free = outing.leaves + WALK_AWAY
        return (sorted(day, key=lambda outing: outing.arrives) for day in days)

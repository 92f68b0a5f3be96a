"""Real visits as a world. Who went where, and at what time of day, is real; the rest is not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC
from pathlib import Path
from random import Random

from adsum_agents.tourist.world import DAY, WALK_AWAY, Outing, World
from adsum_miners.tables import Column, Table, read_table
from adsum_ontologies.tourist import Venue

VISITOR: Column = ("visitor", "user id", "user", "tourist")
VENUE: Column = ("venue", "poi id", "venue id", "poi")
TIME: Column = ("time", "start time", "start", "arrives")

Trip = list[tuple[float, Venue]]
"""One visitor's stops on one day, each with its seconds since midnight."""


def read_trips(visits: Path, venues: Sequence[Venue]) -> list[Trip]:
    """The trips in a table with a visitor, a venue and a time in each row."""
    table, known = read_table(visits), {venue.id: venue for venue in venues}
    trips: dict[tuple[str, float], Trip] = defaultdict(list)
    rows = zip(_times(table), table.text(VISITOR), table.text(VENUE), strict=True)
    for time, visitor, venue in sorted(rows):
        if venue not in known:
            raise ValueError(f"{visits} names the venue {venue!r}, which is not among the venues")
        trips[visitor, time // DAY].append((time % DAY, known[venue]))
    if not trips:
        raise ValueError(f"{visits} has no visits")
    return list(trips.values())


def _times(table: Table) -> list[float]:
    if table.is_numeric(TIME):
        return [time or 0 for time in table.numbers(TIME, required=True)]
    moments = table.dates(TIME, required=True)
    return [moment.replace(tzinfo=UTC).timestamp() for moment in moments if moment]


class Replay(World):
    """Trips from any number of years, dealt out over a few days so that there is enough data.

    Stays and happiness are simulated, and a stop waits until the stay before it is over.
    """

    def __init__(self, trips: list[Trip], venues: Sequence[Venue], days: int, seed: int) -> None:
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

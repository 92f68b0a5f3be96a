"""From noisy positions with gaps to visits. This runs on the device, and keeps no position."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from statistics import median

from pydantic import BaseModel

from adsum_agents.tourist.geo import METRES_PER_DEGREE, Fix, Located, Point, metres
from adsum_ontologies.tourist import Venue

WORST_ACCURACY = 100.0  # metres; a vaguer fix says nothing about a venue
AWAY_FIXES, AWAY_SECONDS = 3, 240  # both must pass outside before a visit is over
WALK_SPEED = 1.4
SHORTEST_VISIT = 300
LONGEST_SILENCE = 3600  # or twice the usual stay, if that is longer
_THINNED_SECONDS = 20


class Visit(BaseModel, frozen=True):
    """A stay at a venue. `ended` may be off by `doubt` seconds; None means that nobody knows."""

    venue: Venue
    began: float
    ended: float
    doubt: float | None


class Watch(BaseModel):
    """Follows one visit, a fix at a time, until the visitor has left."""

    venue: Venue
    began: float
    last_fix: float | None = None
    last_inside: float | None = None
    away_since: float = 0
    away_fixes: int = 0
    left_by: float = 0

    def see(self, fix: Fix) -> Visit | None:
        """Take a fix; give the visit once it is over. Vague and out-of-order fixes are skipped."""
        if not fix.accuracy <= WORST_ACCURACY:
            return None
        beyond = _beyond(self.venue, fix, fix.accuracy)
        return self.note(fix.time, inside=beyond <= 0, walked=beyond)

    def note(self, time: float, *, inside: bool, walked: float = 0) -> Visit | None:
        """Like `see`, given only whether the visitor is there, and perhaps how many metres off."""
        if time < self.began or (self.last_fix is not None and time <= self.last_fix):
            return None
        self.last_fix = time
        if inside:
            self.last_inside, self.away_fixes = time, 0
            return None
        if not self.away_fixes:
            self.away_since, self.left_by = time, time - walked / WALK_SPEED
        self.away_fixes += 1
        if self.away_fixes >= AWAY_FIXES and time - self.away_since >= AWAY_SECONDS:
            return self.finish()
        return None

    @property
    def deadline(self) -> float:
        """When to stop waiting for another fix, and call `finish`."""
        heard = self.began if self.last_fix is None else self.last_fix
        return heard + max(LONGEST_SILENCE, 2 * 60 * self.venue.usual_minutes)

    def finish(self) -> Visit:
        """The visit as far as it is known. Its end is unknown unless the visitor was seen to go."""
        ended, doubt = self.began if self.last_inside is None else self.last_inside, None
        if self.last_inside is not None and self.away_fixes:
            doubt = max(0.0, self.left_by - ended) / 2
            ended += doubt
        return Visit(venue=self.venue, began=self.began, ended=ended, doubt=doubt)


class _Town:
    """Venues from south to north, so that a position is compared with few of them."""

    def __init__(self, venues: Sequence[Venue]) -> None:
        self._venues = sorted(venues, key=lambda venue: venue.lat)
        self._lats = [venue.lat for venue in self._venues]
        self._widest = max((venue.radius for venue in venues), default=0)

    def venue_of(self, fixes: Sequence[Fix]) -> Venue | None:
        centre = Point(median(fix.lat for fix in fixes), median(fix.lon for fix in fixes))
        accuracy = median(fix.accuracy for fix in fixes) / 2  # a median is surer than one fix
        reach = (self._widest + 2 * accuracy) / METRES_PER_DEGREE
        south = bisect_left(self._lats, centre.lat - reach)
        band = self._venues[south : bisect_right(self._lats, centre.lat + reach)]
        in_reach = (venue for venue in band if _beyond(venue, centre, accuracy) <= 0)
        return min(in_reach, key=lambda venue: metres(venue, centre), default=None)


def find_visits(fixes: Iterable[Fix], venues: Sequence[Venue]) -> list[Visit]:
    """The stays of five minutes or more in a whole trace, such as a GPX file."""
    trace, town = thinned(fixes), _Town(venues)
    visits: list[Visit] = []
    first = 0
    while first < len(trace):
        visit, following = _stay_from(trace, first, town)
        if visit:
            visits.append(visit)
        first = following
    return visits


def _stay_from(trace: list[Fix], first: int, town: _Town) -> tuple[Visit | None, int]:
    """The stay that starts at this fix, if one does, and the fix from which to look further."""
    start = trace[first]
    ahead = trace[first : first + SHORTEST_VISIT // _THINNED_SECONDS]
    soon = [f for n, f in enumerate(ahead) if n < 5 or f.time < start.time + SHORTEST_VISIT]
    venue = town.venue_of(soon)
    if venue is None or _beyond(venue, start, start.accuracy) > 0:
        return None, first + 1
    watch = Watch(venue=venue, began=start.time)
    last = first
    for index in range(first, len(trace)):
        if trace[index].time > watch.deadline or watch.see(trace[index]):
            break
        if not watch.away_fixes:
            last = index
    if trace[last].time - start.time < SHORTEST_VISIT:
        return None, first + 1
    # Neighbours overlap, and the whole stay tells them apart better than its first minutes.
    watch.venue = town.venue_of(trace[first : last + 1]) or venue
    return watch.finish(), last + 1


def thinned(fixes: Iterable[Fix]) -> list[Fix]:
    """The usable fixes in order, and no more of them than a visit needs."""
    trace: list[Fix] = []
    for fix in sorted(fix for fix in fixes if fix.accuracy <= WORST_ACCURACY):
        if not trace or fix.time - trace[-1].time >= _THINNED_SECONDS:
            trace.append(fix)
    return trace


def _beyond(venue: Venue, position: Located, accuracy: float) -> float:
    """How many metres further from the venue this is than error could explain."""
    return metres(venue, position) - venue.radius - 2 * accuracy

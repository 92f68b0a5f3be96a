"""Dynamic matching: adverts, found by name and ranked by distance, availability and reputation."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime

from adsum_agents.imatch.names import Name
from adsum_ontologies.imatch import Advert, Found, Locate, Place

EARTH_RADIUS = 6_371_000
HALVING_METRES = 200
HALVING_WAIT = 1800
"""The distance, and the seconds to wait, at which a score has halved."""
BAND = 250
"""Adverts are also indexed by their latitude, in bands of this many metres."""
MOST_BANDS = 40

Key = tuple[str, str]


def metres(one: Place, other: Place) -> float:
    """The great-circle distance."""
    north, east = math.radians(other.lat - one.lat), math.radians(other.lon - one.lon)
    narrowing = math.cos(math.radians(one.lat)) * math.cos(math.radians(other.lat))
    chord = math.sin(north / 2) ** 2 + narrowing * math.sin(east / 2) ** 2
    return 2 * EARTH_RADIUS * math.asin(min(1, math.sqrt(chord)))


def _band(place: Place, north: float = 0) -> int:
    """The band of the point that is so many metres north of a place."""
    return math.floor((EARTH_RADIUS * math.radians(place.lat) + north) / BAND)


def _paths(advert: Advert, name: Name) -> set[Hashable]:
    return {_band(advert.place), *name.paths()}


class Board:
    """Adverts, indexed by the paths of their names. Each owner has ids of their own."""

    def __init__(self, adverts: Iterable[Advert] = ()) -> None:
        self._adverts: dict[Key, tuple[Advert, Name]] = {}
        self._owned: dict[str, dict[str, Advert]] = {}
        self._with_path: defaultdict[Hashable, set[Key]] = defaultdict(set)
        for advert in adverts:
            self.put(advert)

    def put(self, advert: Advert) -> None:
        """Add an advert, in place of its owner's earlier one with that id."""
        if advert.opens and advert.closes and advert.closes <= advert.opens:
            raise ValueError("an advert must open before it closes")
        key, name = (advert.owner, advert.id), Name.parse(advert.name)
        self.remove(*key)
        self._adverts[key] = advert, name
        self._owned.setdefault(advert.owner, {})[advert.id] = advert
        for path in _paths(advert, name):
            self._with_path[path].add(key)

    def remove(self, owner: str, id: str) -> None:
        """Take an advert down, if it is there."""
        if entry := self._adverts.pop((owner, id), None):
            del self._owned[owner][id]
            if not self._owned[owner]:
                del self._owned[owner]
            for path in _paths(*entry):
                self._with_path[path].remove((owner, id))
                if not self._with_path[path]:
                    del self._with_path[path]

    def owned_by(self, owner: str) -> list[Advert]:
        """An owner's adverts."""
        return list(self._owned.get(owner, {}).values())

    def lapsed(self, now: datetime) -> list[Advert]:
        """The adverts whose lease has run out."""
        return [advert for advert, _ in self._adverts.values() if advert.expires <= now]

    def locate(self, ask: Locate, now: datetime, reputation: Callable[[str], float]) -> list[Found]:
        """The adverts that answer a query, the best first. `reputation` judges an owner."""
        if ask.within and not ask.place:
            raise ValueError("a distance needs a place to measure from")
        query, at = Name.parse(ask.query, query=True), ask.at or now
        holders = [self._with_path.get(path, set()) for path in query.paths()]
        if ask.place and ask.within and ask.within < BAND * MOST_BANDS / 2:
            bands = range(_band(ask.place, -ask.within), _band(ask.place, ask.within) + 1)
            holders.append({key for band in bands for key in self._with_path.get(band, ())})
        ranked, fits = [], dict[str, bool]()
        for key in set.intersection(*sorted(holders, key=len)) if holders else self._adverts:
            advert, name = self._adverts[key]
            wait = max(0, (advert.opens - at).total_seconds()) if advert.opens else 0
            over = advert.expires <= now or (advert.closes and advert.closes <= at)
            if over or wait > ask.wait or not advert.free:
                continue
            if advert.name not in fits:
                fits[advert.name] = query.matches(name)
            if not fits[advert.name]:
                continue
            away = metres(ask.place, advert.place) if ask.place else 0
            if away <= (ask.within or math.inf):
                trust = reputation(advert.owner)
                cost = (1 + away / HALVING_METRES) * (1 + wait / HALVING_WAIT)
                ranked.append((-trust * advert.free / cost, key, away, wait, trust))
        return [
            Found(
                advert=self._adverts[key][0],
                metres=away if ask.place else None,
                wait=wait,
                reputation=trust,
                score=-loss,
            )
            for loss, key, away, wait, trust in heapq.nsmallest(
                len(ranked) if ask.all else 1, ranked
            )
        ]

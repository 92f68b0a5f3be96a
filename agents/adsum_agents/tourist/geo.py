"""Positions and distances, at the scale of a city."""

from collections.abc import Sequence
from math import cos, hypot, radians
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

METRES_PER_DEGREE = 111_195.0
USUAL_ACCURACY = 15.0


class Located(Protocol):
    """Anything with a latitude and a longitude, in degrees."""

    @property
    def lat(self) -> float: ...

    @property
    def lon(self) -> float: ...


class Point(NamedTuple):
    """A position."""

    lat: float
    lon: float


class Fix(NamedTuple):
    """A position as a device measured it. `accuracy` is the error that it claims, in metres."""

    time: float
    lat: float
    lon: float
    accuracy: float = USUAL_ACCURACY


def metres(a: Located, b: Located) -> float:
    """The distance between two positions, with the Earth taken as flat between them."""
    east = ((a.lon - b.lon + 180) % 360 - 180) * cos(radians((a.lat + b.lat) / 2))
    return METRES_PER_DEGREE * hypot(a.lat - b.lat, east)


def metres_between(places: Sequence[Located]) -> NDArray[np.float64]:
    """The table of `metres` from each place to each."""
    import numpy as np

    lat, lon = np.array([(place.lat, place.lon) for place in places], dtype=float).reshape(-1, 2).T
    east = ((lon[:, None] - lon + 180) % 360 - 180) * np.cos(np.radians((lat[:, None] + lat) / 2))
    return np.asarray(METRES_PER_DEGREE * np.hypot(lat[:, None] - lat, east))


def shifted(origin: Located, east: float, north: float) -> Point:
    """The position so many metres east and north of `origin`."""
    return Point(
        origin.lat + north / METRES_PER_DEGREE,
        origin.lon + east / (METRES_PER_DEGREE * cos(radians(origin.lat))),
    )

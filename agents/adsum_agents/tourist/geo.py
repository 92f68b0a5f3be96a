"""Positions and distances, at the scale of a city."""

from math import cos, hypot, radians
from typing import NamedTuple, Protocol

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


def shifted(origin: Located, east: float, north: float) -> Point:
    """The position so many metres east and north of `origin`."""
    return Point(
        origin.lat + north / METRES_PER_DEGREE,
        origin.lon + east / (METRES_PER_DEGREE * cos(radians(origin.lat))),
    )

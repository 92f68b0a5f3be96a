"""Venues from a table, such as CSV, or from GeoJSON."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from pydantic import ValidationError

from adsum_agents.tourist.geo import Point, metres
from adsum_miners.tables import Column, Source, Table, load, read_table
from adsum_miners.tables.cells import CellError, read_number
from adsum_miners.tables.table import as_text, locate
from adsum_ontologies.tourist import Venue

TEXTS: dict[str, Column] = {
    "id": ("id", "venue id", "poi id", "@id"),
    "name": ("name", "venue", "title", "poi name"),
    "category": ("category", "kind", "amenity", "tourism", "poi cat", "type"),
}
POSITION: dict[str, Column] = {
    "lat": ("lat", "latitude", "poi lat", "y"),
    "lon": ("lon", "longitude", "lng", "long", "poi lon", "x"),
}
SIZES: dict[str, Column] = {
    "radius": ("radius", "radius m"),
    "usual_minutes": ("usual minutes", "usual stay", "minutes"),
}
_GEOJSON = re.compile(rb'"type"\s*:\s*"Feature(Collection)?"')
_MALFORMED = ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError

Row = tuple[Callable[[], str], dict[str, Any]]
"""Where a row stands, which takes time to find, and its fields."""


def read_venues(source: Source, name: str | None = None) -> list[Venue]:
    """The venues of a file. Each needs a position, and an id or a name, which stands in for one."""
    data, name = load(source, name)
    rows = _features(data, name) if _GEOJSON.search(data) else _table_rows(data, name)
    venues: dict[str, Venue] = {}
    for place, row in rows:
        fields = {key: value for key, value in row.items() if value not in (None, "")}
        label = fields.get("name") or fields.get("id")
        if label is None:
            raise ValueError(f"{place()}: a venue needs an id or a name")
        try:
            venue = Venue.model_validate({"id": label, "name": label} | fields)
        except ValidationError as error:
            fault = error.errors()[0]
            field = f"{fault['loc'][0]} {fields.get(str(fault['loc'][0]))!r}"
            raise ValueError(f"{place()}: {field}: {fault['msg']}") from None
        if venues.setdefault(venue.id, venue) is not venue:
            raise ValueError(f"{place()}: a second venue is called {venue.id!r}; give each an id")
    if not venues:
        raise ValueError(f"{name} has no venues")
    return list(venues.values())


def _table_rows(data: bytes, name: str) -> Iterator[Row]:
    table = read_table(data, required=list(POSITION.values()), name=name)
    columns: dict[str, list[Any]] = {
        **{key: table.text(column) for key, column in TEXTS.items() if column in table},
        **{key: _degrees(table, column) for key, column in POSITION.items()},
        **{key: table.numbers(column) for key, column in SIZES.items() if column in table},
    }
    for row in range(len(table)):
        yield partial(table.where, row), {key: values[row] for key, values in columns.items()}


def _degrees(table: Table, column: Column) -> list[float | None]:
    """No position has thousands, so 44,817 and 44.817 are the same whatever the separator."""
    try:
        degrees = [read_number(text, "," if "," in text else ".") for text in table.text(column)]
    except CellError:
        degrees = [None]
    return table.numbers(column, required=True) if None in degrees else degrees  # names the fault


def _features(data: bytes, name: str) -> Iterator[Row]:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is not valid GeoJSON: {error}") from None
    features = document.get("features", [document]) if isinstance(document, dict) else document
    for number, feature in enumerate(features if isinstance(features, list) else [features], 1):
        place = f"{name}, feature {number}"
        try:
            fields = _shape(feature["geometry"]) | {"id": as_text(feature.get("id"))}
            properties = {
                k: v for k, v in (feature.get("properties") or {}).items() if v is not None
            }
        except _MALFORMED:
            raise ValueError(f"{place}: expected a Point, a line or an outline") from None
        keys = list(properties)
        for field, column in (TEXTS | SIZES).items():
            if (found := locate(keys, column)) is not None:
                fields[field] = as_text(properties[keys[found]])
        yield partial(str, place), fields


def _shape(geometry: dict[str, Any]) -> dict[str, Any]:
    """A point's position, or a circle around any other shape."""
    corners = set(_corners(geometry["coordinates"]))
    if len(corners) == 1:
        return corners.pop()._asdict()
    centre = Point(*((min(axis) + max(axis)) / 2 for axis in zip(*corners, strict=True)))
    return centre._asdict() | {"radius": max(metres(centre, corner) for corner in corners)}


def _corners(coordinates: list[Any]) -> Iterator[Point]:
    if isinstance(coordinates[0], list):
        for part in coordinates:
            yield from _corners(part)
    else:
        yield Point(coordinates[1], coordinates[0])

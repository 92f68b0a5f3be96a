import json

import pytest

from adsum_agents.tourist.venues import read_venues
from adsum_ontologies.tourist import Venue

INN = Venue(id="Inn", name="Inn", lat=44.8176, lon=20.4569, usual_minutes=60)


def geojson(geometry, **properties):
    feature = {"type": "Feature", "geometry": geometry, "properties": properties}
    return json.dumps({"type": "FeatureCollection", "features": [feature]})


@pytest.mark.parametrize(
    "text",
    [
        "name,lat,lon,usual_minutes,radius\nInn,44.8176,20.4569,60,\n",
        "Our venues\n\nLongitude;Latitude;Name;Usual minutes\r\n20,4569;44,8176;Inn;60\r\n;;;\r\n",
        geojson({"type": "Point", "coordinates": [20.4569, 44.8176, 90]}, Name="Inn", minutes=60),
    ],
)
def test_forms_of_one_venue(text, tmp_path):
    (tmp_path / "venues").write_text(text, encoding="utf-8-sig")
    assert read_venues(tmp_path / "venues") == [INN]


@pytest.mark.parametrize("row", ["Inn;44,817;-20,456", "Inn;44.817;-20.456"])
def test_three_decimals_are_not_thousands(row):
    (inn,) = read_venues(f"Name;Latitude;Longitude\n{row}\n".encode())
    assert (inn.lat, inn.lon) == (44.817, -20.456)


RING = [[0, 0], [0.002, 0], [0.002, 0.002], [0, 0.002], [0, 0]]


@pytest.mark.parametrize(
    ("kind", "coordinates"), [("LineString", RING), ("Polygon", [RING]), ("MultiPolygon", [[RING]])]
)
def test_an_outline_becomes_a_circle(kind, coordinates):
    text = geojson({"type": kind, "coordinates": coordinates}, id=7, amenity="cafe")
    (park,) = read_venues(text.encode())
    assert (park.id, park.category, park.lat, park.lon) == ("7", "cafe", 0.001, 0.001)
    assert round(park.radius) == 157


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,lat\nInn,1\n", "no column 'lon'"),
        ("name,lat,lon\n", "no venues"),
        ("name,lat,lon\nInn,135.5,34.6\n", "line 2: lat 135.5"),
        ("name,lat,lon\nInn,north,2\n", "line 2.*'north' is no number"),
        ("name,lat,lon\nInn,,2\n", "line 2.*missing"),
        ("name,lat,lon\n,1,2\n", "line 2: a venue needs an id or a name"),
        ("name,lat,lon\nInn,1,2\nInn,3,4\n", "line 3: a second venue"),
        (geojson(None, name="Inn"), "feature 1: expected a Point"),
        (geojson({"type": "Point", "coordinates": [2277000, 5592000]}, name="a"), "lat 5592000"),
        (geojson({"type": "Point", "coordinates": []}, name="a"), "feature 1: expected a Point"),
        ('{"type": "FeatureCollection", ', "not valid GeoJSON"),
        ('{"type": "FeatureCollection", "features": 3}', "feature 1: expected a Point"),
    ],
)
def test_bad_venues(text, message):
    with pytest.raises(ValueError, match=message):
        read_venues(text.encode())


def test_real_venues(data):
    venues = read_venues(data / "tourist/flickr/poi-Melb.csv")
    assert len(venues) == 88
    assert (venues[1].id, venues[1].lat, venues[1].category) == ("1", -37.817, "City precincts")

import random
from datetime import UTC, datetime, timedelta

import pytest

from adsum_agents.imatch.board import Board, metres
from adsum_agents.imatch.names import Name
from adsum_ontologies.imatch import Advert, Locate, Place

NOW = datetime(2030, 1, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)
HERE, NEAR, FAR = (Place(lat=lat, lon=0) for lat in (0, 0.001, 0.01))
ROOM = "[service=room [seats=6] [screen=yes [size=large]]] [building=North Hall] [tag=a] [tag=b]"


def advert(id, name="[service=printer]", **more):
    return Advert(id=id, name=name, **{"owner": "o", "place": HERE, "expires": NOW + HOUR} | more)


def found(adverts, query="[service=printer]", **options):
    ask = Locate(query=query, **{"place": HERE, "all": True} | options)
    answers = Board(adverts).locate(ask, NOW, lambda owner: 0.2 if owner == "shady" else 0.9)
    return [one.advert.id for one in answers]


@pytest.mark.parametrize(
    ("query", "matches"),
    [
        ("", True),
        ("[Building = north  hall]", True),
        ("[service=* [screen=* [size=large]]]", True),
        ("[service=room [seats>=6]] [building=north*]", True),
        ("[tag=b] [tag=a]", True),
        ("[service=room [seats>6]]", False),
        ("[seats=6]", False),
        ("[service=printer [seats=6]]", False),
        ("[floor=*]", False),
        ("[building<3]", False),
    ],
)
def test_queries(query, matches):
    assert found([advert("room", ROOM)], query) == ["room"] * matches
    name = Name.parse(query, query=True)
    assert Name.parse(str(name), query=True) == name


@pytest.mark.parametrize(
    "text",
    ["", "printer", "[a=b", "[a=b]]", "[a]", "[a= ]", "[a=*]", "[a>1]", "[a=b " * 11 + "]" * 11],
)
def test_bad_names_are_refused(text):
    with pytest.raises(ValueError, match=r"name|query"):
        Name.parse(text)


def test_the_best_is_near_available_and_reputable():
    adverts = [
        advert("far", place=FAR),
        advert("busy", free=0.5),
        advert("shady", owner="shady"),
        advert("near", place=NEAR),
        advert("full", free=0),
    ]
    assert found(adverts) == ["near", "busy", "shady", "far"]
    assert found(adverts, all=False) == ["near"]
    assert found(adverts, within=100) == ["busy", "shady"]


@pytest.mark.parametrize("lat", [-89.9, -0.001, 42, 89.9])
@pytest.mark.parametrize("within", [100, 700, 6000])
def test_a_radius_finds_exactly_what_lies_in_it(lat, within):
    dice, here = random.Random(0), Place(lat=lat, lon=0)
    places = [Place(lat=lat + dice.gauss(0, 0.004), lon=dice.gauss(0, 0.001)) for _ in range(300)]
    adverts = [advert(str(n), place=place) for n, place in enumerate(places)]
    inside = {one.id for one in adverts if metres(here, one.place) <= within}
    assert set(found(adverts, place=here, within=within)) == inside != set()


def test_windows_and_leases():
    adverts = [
        advert("later", opens=NOW + HOUR),
        advert("open", closes=NOW + HOUR),
        advert("closed", closes=NOW),
        advert("lapsed", expires=NOW),
    ]
    assert found(adverts) == ["open"]
    assert found(adverts, wait=3600) == ["open", "later"]
    assert found(adverts, at=NOW + HOUR) == ["later"]
    with pytest.raises(ValueError, match="open before"):
        Board([advert("x", opens=NOW, closes=NOW)])


def test_the_same_id_replaces_an_advert():
    assert found([advert("x"), advert("x", "[service=scanner]")]) == []


def test_distance_across_the_date_line():
    assert metres(Place(lat=0, lon=179.5), Place(lat=0, lon=-179.5)) == pytest.approx(111_195, 1e-4)

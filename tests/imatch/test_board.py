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

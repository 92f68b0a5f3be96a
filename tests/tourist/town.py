"""A small town, and short ways to report in it."""

from random import Random

from adsum_agents.tourist.geo import Point, shifted
from adsum_agents.tourist.mine import Mine
from adsum_agents.tourist.sealing import Report, seal, venue_code
from adsum_ontologies.tourist import Venue

HOUR, DAY = 3600, 86_400
NOON = 12 * HOUR
SQUARE = Point(44.8, 20.4)


def venue(name, east=0, north=0, **fields):
    return Venue(id=name, **shifted(SQUARE, east, north)._asdict(), **fields)


VENUES = [venue("inn"), venue("the long-named bar", 200, category="Bar"), venue("cafe", 2000)]


def open_mine(store=None, policy=None, seed=0, now=NOON):
    mine = Mine({} if store is None else store, policy, Random(seed))
    mine.set_venues(VENUES)
    mine.advance(now)
    return mine


def report(mine, visitor, at="inn", now=NOON, *, happy=True, came_from="", issued=None):
    permit = mine.permit(visitor, at, now if issued is None else issued)
    plain = Report(mine.policy.window(now), happy, venue_code(came_from), permit.token)
    return seal(plain, permit.mine_key)


def crowd(mine, at, happy, unhappy, now=NOON):
    for n in range(happy + unhappy):
        assert (
            mine.accept(report(mine, f"{at} {now} {n}", at, now, happy=n < happy), now) == "counted"
        )

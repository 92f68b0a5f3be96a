from statistics import mean, median

import pytest

from adsum_agents.tourist.device import Diary, expires, seems_happy
from adsum_agents.tourist.geo import Fix, Point, metres, metres_between, shifted
from adsum_agents.tourist.gpx import read_gpx
from adsum_agents.tourist.satisfaction import satisfaction
from adsum_agents.tourist.visits import Visit, Watch, find_visits
from adsum_agents.tourist.world import World
from adsum_ontologies.tourist import Entry, Policy
from tests.tourist.town import DAY, HOUR, SQUARE, VENUES, venue

INN = venue("inn", usual_minutes=60)


def fix(minute, east=0, accuracy=15):
    return Fix(minute * 60, *shifted(SQUARE, east, 0), accuracy)


def follow(fixes, at=INN, began=0):
    watch = Watch(venue=at, began=began)
    return next(filter(None, map(watch.see, fixes)), None) or watch.finish()


def stay(minutes, doubt=0):
    return Visit(venue=INN, began=0, ended=minutes * 60, doubt=doubt)


def test_wild_fixes_vague_fixes_and_gaps_do_not_end_a_visit():
    inside = [fix(0), fix(2, 400), fix(4, 300), fix(6), *(fix(m, 900, 500) for m in range(7, 20))]
    visit = follow([*inside, fix(45), fix(3, 900), fix(46, 144), fix(48, 300), fix(50, 450)])
    assert (visit.ended, visit.doubt) == pytest.approx((45 * 60, 0), abs=1)


def test_leaving_in_a_gap_is_reported_with_its_doubt():
    visit = follow([fix(0), fix(20), fix(61, 144), fix(63, 300), fix(65, 450)])
    assert (visit.ended, visit.doubt) == pytest.approx((40 * 60, 20 * 60), abs=1)


@pytest.mark.parametrize("fixes", [[], [fix(0), fix(5)], [fix(m, 500) for m in range(9)]])
def test_a_visit_of_unknown_length_counts_only_with_a_tap(fixes):
    visit = follow(fixes)
    assert satisfaction(visit, further_purchases=2) is None
    assert satisfaction(visit, rating=False) == 0


def test_a_watch_survives_being_saved_and_holds_no_position():
    watch = Watch(venue=INN, began=0)
    for seen in (fix(0, 7), fix(30, 9), fix(31, 144), fix(33, 300)):
        assert watch.see(seen) is None
        saved = watch.model_dump_json()
        assert repr(seen.lon) not in saved
        watch = Watch.model_validate_json(saved)
    assert watch.deadline == 33 * 60 + 2 * HOUR
    assert watch.see(fix(35, 450)).ended == pytest.approx(30 * 60, abs=1)


def test_simulated_visits_are_recovered():
    world = World(200, 5)
    errors, right, found = [], [], []
    for outing in next(world.days()):
        visit = follow(outing.fixes(), outing.venue, outing.arrives)
        errors.append(abs(visit.ended - outing.leaves))
        entry = Entry(returned=False, came_from="")
        if (happy := seems_happy(visit, entry, len(outing.purchases) - 1)) is not None:
            right.append(happy == outing.happy)
        found.append([v.venue for v in find_visits(outing.fixes(), world.venues)] == [outing.venue])
    assert median(errors) < 60
    assert mean(error < 600 for error in errors) > 0.95
    assert mean(right) > 0.8 and len(right) > len(found) / 4
    assert mean(found) > 0.95


def test_a_trace_gives_its_stays_but_not_the_places_walked_past():
    trace = [fix(s / 60) for s in range(1800)]
    trace += [fix(30 + s / 60, s * 1.25) for s in range(1600)]
    trace += [fix(57 + s / 60, 2000) for s in range(600)]
    visits = find_visits(reversed(trace), VENUES)
    assert [visit.venue.id for visit in visits] == ["inn", "cafe"]
    assert visits[0].ended == pytest.approx(1800, abs=60)


def test_a_night_with_the_device_off_separates_two_visits():
    trace = [fix(day * 1440 + m) for day in (0, 1) for m in range(30)]
    assert [visit.began for visit in find_visits(trace, VENUES)] == [0, DAY]


def test_each_behaviour_moves_satisfaction():
    assert satisfaction(stay(20)) < satisfaction(stay(31)) / 2 < satisfaction(stay(60)) == 0.5
    assert satisfaction(stay(90)) > satisfaction(stay(90, doubt=1800)) > 0.5
    assert satisfaction(stay(60), further_purchases=1) > 0.5
    assert satisfaction(stay(60), returned=True) > 0.5
    assert satisfaction(stay(5), rating=True) == 1


def test_a_diary_knows_a_return_and_the_days_last_venue():
    diary, policy = Diary(), Policy()
    entries = [diary.begin(v, t, policy) for v, t in [("a", 1), ("b", 2), ("a", 3), ("b", DAY)]]
    assert [(e.returned, e.came_from) for e in entries] == [
        (False, ""),
        (False, "a"),
        (True, "b"),
        (True, ""),
    ]
    assert expires(stay(60), policy) == 6 * HOUR


def test_the_table_of_distances_agrees_with_each_distance():
    places = [Point(44.8, 20.4), Point(44.9, 20.5), Point(-17, 179.99), Point(-17, -179.99)]
    each = [metres(a, b) for a in places for b in places]
    assert metres_between(places).ravel().tolist() == pytest.approx(each)


def gpx(body, version="1/1"):
    return f'<gpx xmlns="http://www.topografix.com/GPX/{version}">{body}</gpx>'


@pytest.mark.parametrize("version", ["1/0", "1/1"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_gpx(version, encoding):
    body = """<wpt lat="9" lon="9"><time>2001-01-01T00:00:00Z</time></wpt><trk><trkseg>
        <trkpt lat="1" lon="2"><time>1970-01-01T01:02:00+01:00</time><hdop>8</hdop></trkpt>
        <trkpt lat="5" lon="5"/></trkseg><trkseg>
        <trkpt lat="3" lon="-4.5"><time>1970-01-01T00:01:00.5</time></trkpt></trkseg></trk>"""
    assert read_gpx(gpx(body, version).encode(encoding)) == [(60.5, 3, -4.5, 15), (120, 1, 2, 40)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lat,lon", "not a GPX file"),
        ("<kml/>", "starts with <kml>"),
        ('<!DOCTYPE gpx [<!ENTITY a "b">]><gpx>&a;</gpx>', "not a GPX file"),
        (gpx('<trkpt lat="1" lon="2"/>'), "no point with a <time>"),
        (gpx('<trkpt lat="1"><time>2020-01-01</time></trkpt>'), "point 1 has no 'lon'"),
        (gpx('<trkpt lat="nan" lon="2"><time>2020-01-01</time></trkpt>'), "not on Earth"),
        (gpx('<trkpt lat="1" lon="2"><time>noon</time></trkpt>'), "point 1.*noon"),
    ],
)
def test_bad_gpx(text, message):
    with pytest.raises(ValueError, match=message):
        read_gpx(text.encode())

from itertools import islice, pairwise
from math import log
from statistics import correlation, mean, median

from adsum_agents.tourist.geo import Point, metres
from adsum_agents.tourist.radio import couriers
from adsum_agents.tourist.world import DAY, HOUR, SimulatedRadio, World


def test_distance_matches_known_figures():
    assert round(metres(Point(48.8584, 2.2945), Point(48.8606, 2.3376)), -1) == 3160
    assert round(metres(Point(0, 179.9995), Point(0, -179.9995))) == 111


def test_a_seed_fixes_the_world():
    first, again, other = (list(islice(World(20, seed).days(), 2)) for seed in (1, 1, 2))
    assert first == again != other
    assert list(first[0][0].fixes()) == list(again[0][0].fixes())
    assert World(5, 1).best(DAY) == World(500, 1).best(DAY)


def test_quality_drifts_within_a_day():
    world = World(1, 3, venues=200)

    def logits(time):
        return [log(q / (1 - q)) for q in (world.quality(v.id, time) for v in world.venues)]

    assert correlation(logits(DAY), logits(DAY + HOUR)) > 0.9
    assert 0.45 < correlation(logits(DAY), logits(2 * DAY)) < 0.75


def test_traces_have_noise_wild_fixes_and_gaps():
    errors, steps = [], []
    for outing in next(World(100, 1).days()):
        fixes = [fix for fix in outing.fixes() if fix.time < outing.leaves]
        errors += [metres(fix, outing.venue) for fix in fixes]
        steps += [b.time - a.time for a, b in pairwise(fixes)]
    assert 13 < median(errors) < 16
    assert 0.015 < mean(error > 100 for error in errors) < 0.035
    assert max(steps) > 20 * 60


def test_a_device_without_uplink_finds_neighbours_that_have_one():
    outings = next(World(1000, 1).days())
    radio = SimulatedRadio(outings, 1)
    relayed = 0
    for outing in outings[:400]:
        device, now = outing.tourist, outing.leaves
        found = couriers(radio, device, now)
        assert all(radio.has_uplink(courier, now) for courier in found)
        assert (found == [device]) == radio.has_uplink(device, now)
        relayed += found not in ([], [device])
    assert 70 < relayed < 130
    assert not list(radio.neighbours(outings[0].tourist, 0))

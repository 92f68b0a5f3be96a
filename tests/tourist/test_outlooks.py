import json
from random import Random
from statistics import mean

import pytest

from adsum_agents.tourist.estimator import Estimator
from adsum_agents.tourist.noise import guest_noise
from adsum_agents.tourist.scorecard import Scorecard
from adsum_agents.tourist.tours import Planner
from adsum_agents.tourist.world import World
from adsum_ontologies.tourist import Outlook, Policy
from benchmarks.tourist.top3 import simulate
from tests.tourist.town import DAY, HOUR, NOON, SQUARE, VENUES, crowd, open_mine, report, venue

LATER = NOON + 3 * HOUR
POLICY = Policy()
TOWN = [venue(f"v{n}") for n in range(100)]


def releases(windows, guests_and_share):
    """The town's outlooks after so many noisy releases."""
    noise, rng = guest_noise(POLICY), Random(1)
    estimator = Estimator({}, POLICY)
    for window in range(windows):
        counts = {}
        for n, at in enumerate(TOWN):
            guests, share = guests_and_share(n, window)
            happy = sum(rng.random() < share for _ in range(guests))
            counts[at.id] = happy + noise.draw(rng), guests - happy + noise.draw(rng)
        estimator.update(window, counts)
    return [estimator.outlook(at, POLICY.opens(windows)) for at in TOWN]


def test_who_has_happy_customers_near_me():
    mine = open_mine()
    crowd(mine, "inn", 30, 70)
    crowd(mine, VENUES[1].id, 90, 10)
    mine.advance(LATER)
    bar, inn = mine.outlooks(LATER, SQUARE)
    assert (bar.venue, bar.metres, inn.venue) == (VENUES[1], 200, VENUES[0])
    assert (bar.score, inn.score) == pytest.approx((0.85, 0.35), abs=0.07)
    assert bar.guests == pytest.approx(100, abs=12)
    assert (bar.crowding, bar.evidence_from, bar.evidence_until) == ("busy", NOON, LATER)
    assert mine.outlooks(LATER, category="bar")[0].venue == VENUES[1]
    assert mine.outlooks(LATER)[2] == Outlook(venue=VENUES[2], enough_data=False)


def test_evidence_ages_and_then_expires():
    mine = open_mine()
    crowd(mine, "inn", 90, 10)
    seen = []
    for now in (LATER, LATER + 12 * HOUR, LATER + DAY):
        mine.advance(now)
        seen.append(mine.outlook("inn", now))
    assert seen[1].uncertainty > seen[0].uncertainty
    assert (seen[1].crowding, seen[1].evidence_from) == ("quiet", NOON)
    assert not seen[2].enough_data


def test_an_evening_is_busy_though_most_verdicts_were_used_at_noon():
    mine = open_mine()
    evening = NOON + 6 * HOUR
    crowd(mine, "inn", 600, 0)
    crowd(mine, "inn", 150, 0, evening)
    for n in range(600):
        mine.accept(report(mine, f"inn {NOON} {n}", now=evening), evening)
    mine.advance(evening + 3 * HOUR)
    outlook = mine.outlook("inn", evening + 3 * HOUR)
    assert (outlook.guests, outlook.crowding) == (pytest.approx(150, abs=10), "busy")


def test_on_its_first_day_a_venue_is_compared_with_the_fullest():
    mine = open_mine()
    crowd(mine, "inn", 25, 0)
    crowd(mine, "cafe", 150, 0)
    mine.advance(LATER)
    assert [mine.outlook(at, LATER).crowding for at in ("inn", "cafe")] == ["quiet", "busy"]


def test_noise_alone_is_not_enough_data():
    assert not any(outlook.enough_data for outlook in releases(16, lambda n, window: (0, 0)))


def test_uncertainty_covers_the_truth_and_steady_venues_are_rarely_flagged():
    outlooks = releases(40, lambda n, window: (25, 0.4 + n / 250))
    within = [abs(o.score - 0.4 - n / 250) < 2 * o.uncertainty for n, o in enumerate(outlooks)]
    assert mean(within) >= 0.95
    assert max(o.uncertainty for o in outlooks) < 0.08
    assert sum(bool(o.flags) for o in outlooks) <= 3


def test_departures_from_the_usual_are_flagged():
    changes = {0: (60, 0.15), 1: (60, 0.97), 2: (200, 0.6), 3: (0, 0.6)}
    outlooks = releases(42, lambda n, w: changes.get(n, (60, 0.6)) if w >= 40 else (60, 0.6))
    assert [outlook.flags for outlook in outlooks[:4]] == [
        ("less-happy-than-usual",),
        ("happier-than-usual",),
        ("busier-than-usual",),
        ("quieter-than-usual",),
    ]


def test_what_a_query_reads_does_not_grow_with_history():
    store, sizes = {}, []
    mine = open_mine(store)
    for day in range(1, 201):
        crowd(mine, "inn", 2, 1, day * DAY)
        sizes.append(len(json.dumps(store)))
    assert max(sizes[100:]) < 1.1 * max(sizes[7:21])


def test_venues_can_change():
    store = {}
    mine = open_mine(store)
    crowd(mine, "inn", 50, 0)
    mine.advance(7 * DAY)
    mine.set_venues([VENUES[0], venue("new", 90)])
    assert [key for key in store if key.startswith("trend/")] == ["trend/inn"]
    assert [next_place.venue.id for next_place in Planner.of(mine.atlas()).next_places("inn")] == [
        "new"
    ]
    with pytest.raises(ValueError, match="no venue 'cafe'"):
        mine.outlook("cafe", NOON)
    with pytest.raises(ValueError, match="same id"):
        mine.set_venues([VENUES[0]] * 2)


def test_the_scorecard_scores_each_rival_on_its_own_evidence():
    world = World(1, 2)
    card, now = Scorecard(world, POLICY), DAY + LATER
    best, *_, worst = world.best(now, top=30)
    for at, time in ((worst, NOON), (best, DAY + NOON)):
        for n in range(40):
            card.record(f"guest {n}", at, n > 0, time)
    for n in range(200):  # past their daily limit, so only the unlimited rival hears them
        card.record(f"guest {n % 40}", best, False, DAY + NOON)
        card.record(f"guest {n % 40}", worst, True, DAY + NOON)
    card.judge([], now)
    assert card.rates() == {
        "top3_rate": 0,
        "top3_rate_without_privacy": 1,
        "top3_rate_unlimited": 0,
        "top3_rate_stale": 0,
    }


def test_a_simulated_town_end_to_end():
    result = simulate(tourists=1200, seed=1, days=1)
    assert 28 < result["reports"] < 35
    assert result["verdicts_right"] > 0.85
    assert result["top3_rate"] > 0.3  # a blind pick has 0.1

from itertools import pairwise, product
from random import Random

import numpy as np
import pytest

from adsum_agents.tourist.flows import estimate_flows
from adsum_agents.tourist.tours import Planner
from adsum_ontologies.tourist import Policy
from benchmarks.tourist.tours import City, f1, most_visited, planned
from tests.tourist.town import DAY, NOON, VENUES, open_mine, report, venue

STREET = [venue(name, east=300 * n, category=name) for n, name in enumerate("abcdef")]
EQUAL = dict.fromkeys("abcdef", 100)
NO_MOVES = dict.fromkeys(product("abcdef", repeat=2), 0)


def ids(venues):
    return "".join(at.id for at in venues)


def test_with_no_counts_the_nearest_is_next_and_a_tour_goes_straight():
    planner = Planner(STREET, {}, {})
    assert ids(s.venue for s in planner.next_places("a", seen=["c"])) == "bde"
    assert ids(planner.tour("a", "f", 6)) == "abcdef"
    assert ids(planner.tour("a", "a", 3)) == "aba"
    assert ids(planner.tour("f", "a", 2)) == "fa"
    assert Planner(STREET[:1], {}, {}).next_places("a") == []


def test_counted_moves_win_unless_noise_explains_them():
    moves = NO_MOVES | {("a", "e"): 60, ("e", "c"): 60}
    planner = Planner(STREET, EQUAL, moves)
    assert planner.next_places("a")[0].venue.id == "e"
    assert ids(planner.tour("a", "c", 3)) == "aec"
    assert Planner(STREET, EQUAL, moves, move_noise=60**2).next_places("a")[0].venue.id == "b"


@pytest.mark.parametrize("noise", [0, 25])
def test_a_towns_own_dislike_of_distance_is_learnt_from_its_counts(noise):
    rng = np.random.default_rng(1)
    places, pull = rng.uniform(0, 2000, (40, 2)), rng.lognormal(0, 0.5, 40)
    metres = np.linalg.norm(places[:, None] - places, axis=2)
    true = 400 * np.outer(pull, pull) * (1 + metres / 100) ** -2 * (1 - np.eye(40))
    counts = rng.poisson(true) + rng.normal(0, noise**0.5, true.shape)
    hidden = rng.random(true.shape) < 0.2
    found = estimate_flows(np.where(hidden, np.nan, counts), noise, np.full(40, 99.0), metres)
    error = np.abs(found.either_way / 2 - true)
    assert error[~hidden].mean() < np.abs(counts - true)[~hidden].mean() / 2
    assert error[hidden].sum() < 0.2 * true[hidden].sum()


def test_a_visitors_past_pulls_the_tour():
    planner = Planner(STREET, EQUAL, {})
    assert ids(planner.tour("a", "f", 3, past=["d", "closed down"])) == "adf"
    assert ids(planner.tour("a", "f", 3, past=["c"])) == "acf"


@pytest.mark.parametrize(("end", "stops"), [(5, 3), (5, 4), (5, 6), (0, 5)])
def test_passing_agrees_with_listing_every_walk(end, stops):
    rng = Random(stops)
    planner = Planner(STREET, EQUAL, {pair: rng.randrange(30) for pair in NO_MOVES})
    step = planner._link / planner._link.sum(axis=1, keepdims=True)
    passing = np.zeros(6)
    for walk in product(set(range(6)) - {0, end}, repeat=stops - 2):
        if all(a != b for a, b in zip(walk, walk[2:], strict=False)):
            np.add.at(passing, list(walk), np.prod([step[m] for m in pairwise((0, *walk, end))]))
    found = planner._passing(0, end, stops)
    assert found == pytest.approx(passing / passing.sum(), abs=1e-9)


def test_impossible_tours_are_refused():
    planner = Planner(STREET, {}, {})
    with pytest.raises(ValueError, match="2 to 6 stops, not 7"):
        planner.tour("a", "f", 7)
    with pytest.raises(ValueError, match="no venue 'z'"):
        planner.tour("a", "z", 3)


def test_a_mine_suggests_from_moves_only_once_they_are_published():
    mine = open_mine(policy=Policy(move_days=2))
    for n in range(300):
        mine.accept(report(mine, f"guest {n}", "inn"), NOON)
        mine.accept(report(mine, f"guest {n}", "cafe", came_from="inn"), NOON)
        mine.accept(report(mine, f"other {n}", VENUES[1].id), NOON)
    mine.advance(DAY)
    assert Planner.of(mine.atlas()).next_places("inn")[0].venue == VENUES[1]
    mine.advance(2 * DAY)
    assert Planner.of(mine.atlas()).next_places("inn")[0].venue.id == "cafe"


def test_real_tours_beat_the_most_visited_places(data):
    city = City(data / "tourist/flickr", "Glas")
    folds = list(city.folds())
    assert len(folds) == 112
    popular = f1(folds, most_visited)
    assert f1(folds, planned) > popular + 0.1
    assert f1(city.folds(Policy()), planned) > popular + 0.05

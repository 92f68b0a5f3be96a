import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment, linprog

from adsum_agents.imatch.assignment import Market, RankedMarket, assign


def names(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


def as_matrix(result):
    market = result.market
    column = {name: number for number, name in enumerate(market.items)}
    held = np.zeros(market.scores.shape, int)
    for row, items in zip(held, result.items_of.values(), strict=True):
        np.add.at(row, [column[item] for item in items], 1)
    assert (held <= market.allowed).all()
    assert (held.sum(axis=0) <= market.capacities).all()
    assert (held.sum(axis=1) <= market.per_person).all()
    return held.astype(bool)


def blocking_pairs(market, held):
    worst_item = np.where(held, market.scores, np.inf).min(axis=1)
    worst_item[held.sum(axis=1) < market.per_person] = -np.inf
    worst_person = np.where(held, market.priorities, np.inf).min(axis=0)
    worst_person[held.sum(axis=0) < market.capacities] = -np.inf
    tempted = (market.scores > worst_item[:, None]) & (market.priorities > worst_person)
    return (tempted & market.allowed & ~held).sum()


@st.composite
def markets(draw):
    dice = np.random.default_rng(draw(st.integers(0, 2**32)))
    people, items = names("p", dice.integers(1, 12)), names("i", dice.integers(1, 7))
    shape = len(people), len(items)
    scores = dice.integers(-1, dice.choice([3, 1000]), shape) / 7
    return Market(
        people,
        items,
        np.where(dice.random(shape) < 0.15, np.nan, scores),
        {item: int(dice.integers(4)) for item in items},
        priorities=dice.integers(5, size=shape) if dice.random() < 0.5 else None,
        conflicts=[pair for pair in product(people, items) if dice.random() < 0.1],
        per_person=int(dice.integers(1, 4)),
    )


def optimum(market, gains):
    people, items = market.scores.shape
    sums = np.vstack([np.eye(people).repeat(items, axis=1), np.tile(np.eye(items), people)])
    limits = [market.per_person] * people + market.capacities
    bounds = [(0, int(allowed)) for allowed in market.allowed.flat]
    return -linprog(-np.nan_to_num(gains).ravel(), sums, limits, bounds=bounds).fun


@settings(max_examples=200)
@given(markets())
def test_no_pair_blocks_a_stable_assignment(market):
    assert blocking_pairs(market, as_matrix(assign(market))) == 0


@settings(max_examples=200)
@given(markets())
def test_the_highest_total_is_that_of_a_linear_program(market):
    result = assign(market, "total")
    assert market.scores[as_matrix(result)].sum() == pytest.approx(result.total)
    assert result.total == pytest.approx(optimum(market, market.scores))
    fullest = assign(market, "total", place_most=True)
    bonus = 1e4
    expected = optimum(market, market.scores + bonus)
    assert fullest.total + bonus * as_matrix(fullest).sum() == pytest.approx(expected, abs=1e-4)


@given(markets(), st.sampled_from(["stable", "total"]))
def test_every_person_is_told_why(market, goal):
    result = assign(market, goal)
    rows = list(result.placements())
    for person, items in result.items_of.items():
        own = [row for row in rows if row.person == person]
        assert {row.item for row in own} - {None} == set(items)
        assert (own[-1].item is None) == (len(items) < market.per_person)
        assert all(row.reason.endswith(".") for row in own)
        assert goal == "total" or not any("total" in row.reason for row in own)


def test_the_compiled_solver_agrees_with_scipy():
    scores = np.random.default_rng(0).random((330, 100))
    seats = scores.repeat(3, axis=1)
    result = assign(Market(names("p", 330), names("i", 100), scores, 3), "total")
    assert result.total == pytest.approx(seats[linear_sum_assignment(seats, True)].sum())


def test_ten_thousand_applicants_have_no_blocking_pair():
    dice = random.Random(0)
    places = {name: [] for name in names("h", 300)}
    people = {name: dice.sample(list(places), 8) for name in names("a", 10_000)}
    for name in dice.sample(list(people), len(people)):
        for place in people[name]:
            places[place].insert(dice.randint(0, len(places[place])), name)
    market = RankedMarket(people, places, 30, conflicts=[("a0", people["a0"][0])])
    held = as_matrix(assign(market))
    assert held.sum() == 9000
    assert blocking_pairs(market, held) == 0


def test_of_two_stable_assignments_the_people_get_their_better_one():
    market = RankedMarket({"a": ["x", "y"], "b": ["y", "x"]}, {"x": ["b", "a"], "y": ["a", "b"]})
    assert assign(market).items_of == {"a": ["x"], "b": ["y"]}


def test_reasons_name_each_better_choice():
    people = {"ada": ["w", "x", "y", "z"], "ben": ["y"], "cy": ["y"], "di": []}
    items = {"w": ["ada"], "x": [], "y": ["ben", "ada", "cy"], "z": ["ada"]}
    rows = assign(RankedMarket(people, items, conflicts=[("ada", "w")])).placements()
    full = "y is full of people with a higher priority there."
    assert [(row.item, row.reason) for row in rows] == [
        ("z", f"Choice 4. w is a conflict. x did not list this person. {full}"),
        ("y", "First choice."),
        (None, f"Left out. {full}"),
        (None, "Left out. No item was chosen or scored."),
    ]


@pytest.mark.parametrize("goal", ["stable", "total"])
def test_ties_go_by_lot_and_not_by_row(goal):
    def winner(people, seed):
        held = assign(Market(people, ["x"], np.ones((4, 1))), goal, seed=seed).items_of
        return next(person for person in people if held[person])

    winners = [winner(list("abcd"), seed) for seed in range(20)]
    assert winners == [winner(list("dcba"), seed) for seed in range(20)]
    assert set(winners) == set("abcd")


@pytest.mark.parametrize(
    ("people", "capacities", "message"),
    [
        ({"a": ["Robotics"]}, 1, "choices of 'a', there is no item 'Robotics'; did you mean 'rob"),
        ({"a": ["robots", "robots"]}, 1, "'a' lists 'robots' twice"),
        ({"a": []}, 1.5, "whole number"),
        ({"a": []}, {}, "'robots' has no capacity"),
        ({}, 1, "no people"),
    ],
)
def test_bad_markets_are_refused(people, capacities, message):
    with pytest.raises(ValueError, match=message):
        RankedMarket(people, {"robots": []}, capacities)

"""Leave-one-out F1 of the stops between a real tour's two ends, in five cities.

A tour is taken out of the counts before it is predicted. A city is scored with the shipped
weights, and with weights that were fitted on the other four.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import mean
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from adsum_agents.tourist.mine import published_moves
from adsum_agents.tourist.noise import guest_noise, move_noise
from adsum_agents.tourist.tours import WEIGHTS, Floats, Planner
from adsum_agents.tourist.venues import read_venues
from adsum_miners.tables import read_table
from adsum_ontologies.tourist import Policy

CITIES = ("Edin", "Glas", "Melb", "Osak", "Toro")


class Stop(NamedTuple):
    time: int
    visitor: str
    trip: str
    venue: str


class Fold(NamedTuple):
    """A tour, the visits of the same person's other trips, and a planner that has not seen it."""

    tour: list[str]
    past: list[str]
    planner: Planner


class City:
    """One city's venues and visits."""

    def __init__(self, folder: Path, name: str) -> None:
        self.venues = read_venues(folder / f"poi-{name}.csv")
        table = read_table(folder / f"traj-{name}.csv")
        rows = zip(*map(table.text, ("startTime", "userID", "trajID", "poiID")), strict=True)
        stops = (Stop(int(time), visitor, trip, venue) for time, visitor, trip, venue in rows)
        self.stops = sorted(stops, key=lambda stop: stop.time)
        self.trips: dict[str, list[str]] = defaultdict(list)
        for stop in self.stops:
            self.trips[stop.trip].append(stop.venue)

    def reported(self, policy: Policy) -> dict[str, list[str]]:
        """The trips as a mine would hear of them, under the limit on a visitor's daily reports."""
        used: Counter[tuple[str, int]] = Counter()
        trips: dict[str, list[str]] = defaultdict(list)
        for stop in self.stops:
            day = stop.visitor, policy.day(stop.time)
            used[day] += 1
            if used[day] <= policy.reports_per_day:
                trips[stop.trip].append(stop.venue)
        return trips

    def folds(self, policy: Policy | None = None) -> Iterator[Fold]:
        """Each tour of 3 or more stops, with a planner that has not seen it.

        With a policy, the counts are one private release of the whole history.
        """
        trips = self.reported(policy) if policy else self.trips
        visits = Counter(venue for trip in trips.values() for venue in trip)
        moves = Counter(move for trip in trips.values() for move in pairwise(trip))
        ids, rng = [venue.id for venue in self.venues], Random(0)
        pairs = published_moves(self.venues) if policy else [(a, b) for a in ids for b in ids]
        for name, tour in self.trips.items():
            if len(tour) < 3:
                continue
            visitor = next(stop.visitor for stop in self.stops if stop.trip == name)
            past = [s.venue for s in self.stops if s.visitor == visitor and s.trip != name]
            own = trips.get(name, [])
            others, other_moves = visits - Counter(own), moves - Counter(pairwise(own))
            if policy is None:
                yield Fold(
                    tour, past, Planner(self.venues, others, {p: other_moves[p] for p in pairs})
                )
                continue
            per_guest, per_move = guest_noise(policy), move_noise(policy)
            planner = Planner(
                self.venues,
                {v: others[v] + per_guest.draw(rng) + per_guest.draw(rng) for v in ids},
                {pair: other_moves[pair] + per_move.draw(rng) for pair in pairs},
                visit_noise=2 * per_guest.variance,
                move_noise=per_move.variance,
            )
            yield Fold(tour, past, planner)


def f1(folds: Sequence[Fold], weights: Sequence[float]) -> float:
    """Both tours have the same length, so precision, recall and F1 are equal."""
    scores = []
    for tour, past, planner in folds:
        planned = planner.tour(tour[0], tour[-1], len(tour), past, weights)
        scores.append(len({v.id for v in planned[1:-1]} & set(tour[1:-1])) / (len(tour) - 2))
    return mean(scores)


def choices(city: City, folds: Sequence[Fold]) -> tuple[Floats, Floats]:
    """For each tour and candidate stop: its features, and its share of the tour's true stops."""
    features, chosen = [], []
    for tour, past, planner in folds:
        rows = [n for n, venue in enumerate(city.venues) if venue.id not in (tour[0], tour[-1])]
        features.append(planner.features(tour[0], tour[-1], len(tour), past)[rows])
        chosen.append([(city.venues[n].id in tour) / (len(tour) - 2) for n in rows])
    return np.array(features), np.array(chosen)


def fit(cities: Sequence[tuple[Floats, Floats]]) -> list[float]:
    """The weights of a conditional logit, with each city counting the same."""

    def loss(weights: Floats) -> float:
        return -sum(float((log_softmax(x @ weights, axis=1) * y).sum()) / len(x) for x, y in cities)

    return list(minimize(loss, np.zeros(len(WEIGHTS))).x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds poi-CITY.csv and traj-CITY.csv")
    folder = parser.parse_args().folder
    cities = {name: City(folder, name) for name in CITIES}
    exact = {name: list(city.folds()) for name, city in cities.items()}
    examples = {name: choices(city, exact[name]) for name, city in cities.items()}
    weights = {name: fit([x for other, x in examples.items() if other != name]) for name in CITIES}
    popular = [1.0] + [0.0] * (len(WEIGHTS) - 1)

    def show(label: str, folds: dict[str, list[Fold]], by: Mapping[str, Sequence[float]]) -> None:
        scores = [f1(folds[name], by[name]) for name in CITIES]
        print("|", label, *(f"| {score:.3f}" for score in (*scores, mean(scores))), "|")

    strangers = {name: [fold._replace(past=[]) for fold in exact[name]] for name in CITIES}
    private = {name: list(city.folds(Policy())) for name, city in cities.items()}
    shipped = dict.fromkeys(CITIES, WEIGHTS)
    print("| |", " | ".join(CITIES), "| Mean |\n" + "|---" * (len(CITIES) + 2) + "|")
    print("| Tours", *(f"| {len(exact[name])}" for name in CITIES), "| |")
    show("Most visited places", exact, dict.fromkeys(CITIES, popular))
    show("Shipped weights, exact counts", exact, shipped)
    show("The same, without the visitor's other trips", strangers, shipped)
    show("Shipped weights, private counts", private, shipped)
    show("Fitted weights, exact counts", exact, weights)
    show("Fitted weights, private counts", private, weights)


if __name__ == "__main__":
    main()

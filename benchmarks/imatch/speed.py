"""Times iMatch beside its peers: python -m benchmarks.imatch.speed rank|stable|total|preferences

`rank` needs scikit-learn, and `stable` the `matching` package. All inputs are simulated.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
COUNT = 10_000


def timed(label: str, work: Callable[[], T]) -> T:
    """Run something, and print how long it took."""
    start = time.perf_counter()
    result = work()
    print(f"{label}: {time.perf_counter() - start:.4f} s")
    return result


def write_texts(path: Path, words: int, seed: int) -> None:
    """Texts of Zipf-distributed words, half of them from the writer's one of 200 subjects."""
    dice = np.random.default_rng(seed)
    weights = 1 / (np.arange(50_000) + 10)
    drawn = dice.choice(len(weights), (COUNT, words), p=weights / weights.sum())
    drawn[:, ::2] = (drawn[:, ::2] + 250 * dice.integers(200, size=(COUNT, 1))) % len(weights)
    rows = (f"{seed}-{n},{' '.join(f'w{w}' for w in row)}" for n, row in enumerate(drawn.tolist()))
    path.write_text("\n".join(["id,text", *rows]))


def scikit_learn(people: str, items: str) -> None:
    """The peer's top 10, from files to JSON Lines, in blocks that keep it under 1 GB."""
    import csv

    from sklearn.feature_extraction.text import TfidfVectorizer

    who, what = (list(csv.DictReader(Path(p).read_text().splitlines())) for p in (people, items))
    vectoriser = TfidfVectorizer(stop_words="english", dtype=np.float32)
    vectors = vectoriser.fit_transform([row["text"] for row in who + what])
    by_word = vectors[len(who) :].T.tocsr()
    for start in range(0, len(who), 500):
        scores = (vectors[start : min(start + 500, len(who))] @ by_word).toarray()
        for n, best in enumerate(np.argpartition(-scores, 10)[:, :10]):
            for item in best[np.argsort(-scores[n, best])]:
                pair = {"person": who[start + n]["id"], "item": what[item]["id"]}
                print(json.dumps(pair | {"score": float(scores[n, item])}))


def run(label: str, *command: str) -> None:
    """Time a whole process, and print its peak memory."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{label} failed")
    print(f"{label}: {time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1024:.0f} MB")


def rank(*lengths: str) -> None:
    """Top 10 of 10,000 items for each of 10,000 people."""
    command = [sys.executable, "-c", "from adsum_agents.imatch.cli import app; app()", "rank"]
    for words in lengths or ("15", "100"):
        with tempfile.TemporaryDirectory() as folder:
            people, items = f"{folder}/people.csv", f"{folder}/items.csv"
            for seed, path in enumerate((people, items)):
                write_texts(Path(path), int(words), seed)
            peer = [sys.executable, "-m", "benchmarks.imatch.speed", "scikit_learn", people, items]
            run(f"{words} words, scikit-learn", *peer)
            options = ["--people", people, "--items", items, "--top", "10", "--format", "jsonl"]
            for method in ("blend", "keywords"):
                run(f"{words} words, {method}", *command, *options, "--method", method)


def rankings(applicants: int, choices: int) -> tuple[Any, Any, dict[str, int]]:
    """Applicants who rank some of the places, and places of ten seats that rank who applied."""
    dice = random.Random(applicants)
    places: dict[str, list[str]] = {f"h{n}": [] for n in range(applicants // 10)}
    people = {
        f"a{n}": dice.sample(list(places), min(choices, len(places))) for n in range(applicants)
    }
    for name, wanted in people.items():
        for place in wanted:
            places[place].append(name)
    for applied in places.values():
        dice.shuffle(applied)
    return people, places, dict.fromkeys(places, 10)


def stable() -> None:
    """From dictionaries of names to the matching, in the same process."""
    from matching.games import HospitalResident  # type: ignore[import-not-found]

    from adsum_agents.imatch.assignment import RankedMarket, assign

    def ours(market: tuple[Any, Any, dict[str, int]]) -> set[tuple[str, str]]:
        held = assign(RankedMarket(*market)).items_of
        return {(person, item) for person, items in held.items() for item in items}

    def peer(market: tuple[Any, Any, dict[str, int]]) -> set[tuple[str, str]]:
        held = HospitalResident.create_from_dictionaries(*market).solve()
        return {(person.name, item.name) for item, people in held.items() for person in people}

    ours(rankings(20, 2))
    for applicants, choices in (
        (100, 10),
        (300, 10),
        (500, 10),
        (500, 50),
        (COUNT, 10),
        (COUNT, 200),
    ):
        market, label = rankings(applicants, choices), f"{applicants} with {choices} choices"
        pairs = timed(f"{label}, iMatch", partial(ours, market))
        try:
            print("same matching:", pairs == timed(f"{label}, matching", partial(peer, market)))
        except RecursionError:
            print(f"{label}, matching: RecursionError")


def total() -> None:
    """The highest total score, beside SciPy with a column for each seat."""
    from scipy.optimize import linear_sum_assignment

    from adsum_agents.imatch.assignment import Market, assign

    for people, items in (200, 100), (2000, 2000), (2000, 100), (COUNT, 500):
        scores = np.random.default_rng(0).random((people, items)) * np.linspace(0.5, 1, items)
        who, what = (list(map(str, range(count))) for count in scores.shape)
        market = Market(who, what, scores, people // items)
        best = timed(f"{people} x {items}, iMatch", partial(assign, market, "total")).total
        if people < COUNT:
            seats = scores.repeat(people // items, axis=1)
            pairs = timed("SciPy", partial(linear_sum_assignment, seats, maximize=True))
            print("same total:", np.isclose(best, seats[pairs].sum()))


def preferences() -> None:
    """Fifty features, each tied to the next."""
    from adsum_agents.imatch.preferences import Preferences

    names = [f"f{n}" for n in range(50)]
    Preferences([f"{a} over {b}" for a, b in pairwise(names)]).question()  # loads SciPy
    for kind, rule in ("conditions", "{1} if {0}"), ("trade-offs", "{0} over {1}"):
        rules = [rule.format(*link) for link in pairwise(names)]
        taste = timed(f"{kind}, build", partial(Preferences, rules))
        timed(f"{kind}, compare", partial(taste.compare, names[:25], names[:1] + names[26:]))
        timed(f"{kind}, question", taste.question)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

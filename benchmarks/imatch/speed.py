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
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import best, duration, header, row, skip

COUNT = 10_000


def write_texts(path: Path, words: int, seed: int) -> None:
    """Texts of Zipf-distributed words, half of them from the writer's one of 200 subjects."""
    dice = np.random.default_rng(seed)
    weights = 1 / (np.arange(50_000) + 10)
    drawn = dice.choice(len(weights), (COUNT, words), p=weights / weights.sum())
    drawn[:, ::2] = (drawn[:, ::2] + 250 * dice.integers(200, size=(COUNT, 1))) % len(weights)
    lines = (f"{seed}-{n},{' '.join(f'w{w}' for w in own)}" for n, own in enumerate(drawn.tolist()))
    path.write_text("\n".join(["id,text", *lines]))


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
        for n, top in enumerate(np.argpartition(-scores, 10)[:, :10]):
            for item in top[np.argsort(-scores[n, top])]:
                pair = {"person": who[start + n]["id"], "item": what[item]["id"]}
                print(json.dumps(pair | {"score": float(scores[n, item])}))


def run(*command: str) -> tuple[float, str]:
    """A whole process's wall time; then that, its CPU time and its peak memory in words."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return wall, f"{wall:.1f} s ({cpu:.1f} s CPU), {usage.ru_maxrss / 1024:.0f} MB"


def rank() -> None:
    """Top 10 of 10,000 items for each of 10,000 people."""
    if not find_spec("sklearn"):
        skip("install scikit-learn")
    header("Words in a text", "iMatch, default", "scikit-learn TF-IDF", "Ratio (goal 1)")
    for words in 15, 100:
        with tempfile.TemporaryDirectory() as folder:
            people, items = f"{folder}/people.csv", f"{folder}/items.csv"
            for seed, path in enumerate((people, items)):
                write_texts(Path(path), words, seed)
            ours = [sys.executable, "-m", "adsum.cli", "match", "rank", "--top", "10"]
            ours += ["--people", people, "--items", items, "--format", "jsonl"]
            theirs = [
                sys.executable,
                "-m",
                "benchmarks.imatch.speed",
                "scikit_learn",
                people,
                items,
            ]
            own, peer = (min(run(*command) for _ in range(2)) for command in (ours, theirs))
            row(words, own[1], peer[1], f"{peer[0] / own[0]:.1f}×")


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
    if not find_spec("matching"):
        skip("install matching")
    from matching.games import HospitalResident  # type: ignore[import-not-found]

    from adsum_agents.imatch.assignment import RankedMarket, assign

    def ours(market: tuple[Any, Any, dict[str, int]]) -> set[tuple[str, str]]:
        held = assign(RankedMarket(*market)).items_of
        return {(person, item) for person, items in held.items() for item in items}

    def peer(market: tuple[Any, Any, dict[str, int]]) -> set[tuple[str, str]]:
        held = HospitalResident.create_from_dictionaries(*market).solve()
        return {(person.name, item.name) for item, people in held.items() for person in people}

    header("Applicants × choices", "iMatch", "`matching`", "Ratio (goal 10)")
    for applicants, choices in (100, 10), (500, 10), (500, 50), (COUNT, 10):
        market, label = rankings(applicants, choices), f"{applicants:,} × {choices}"
        seconds = best(partial(ours, market), 20)
        try:
            assert ours(market) == peer(market)
        except RecursionError:
            row(label, duration(seconds), "`RecursionError`", "")
        else:
            slower = best(partial(peer, market), 20)
            row(label, duration(seconds), duration(slower), f"{slower / seconds:.0f}×")


def total() -> None:
    """The highest total score, beside SciPy with a column for each seat."""
    from scipy.optimize import linear_sum_assignment

    from adsum_agents.imatch.assignment import Market, assign

    header("People × items", "iMatch", "SciPy")
    for people, items in (1000, 1000), (2000, 100), (5000, 250):
        scores = np.random.default_rng(0).random((people, items)) * np.linspace(0.5, 1, items)
        who, what = (list(map(str, range(count))) for count in scores.shape)
        assign(Market(who[:200], what[:100], scores[:200, :100].copy()), "total")  # loads Numba
        market = Market(who, what, scores, people // items)
        seconds, peer = best(partial(assign, market, "total")), "not run"
        if people <= 2000:
            seats, start = scores.repeat(people // items, axis=1), time.perf_counter()
            pairs = linear_sum_assignment(seats, maximize=True)
            peer = duration(time.perf_counter() - start)
            assert np.isclose(assign(market, "total").total, seats[pairs].sum())
        row(f"{people:,} × {items:,}", duration(seconds), peer)


def preferences() -> None:
    """Fifty features, each tied to the next."""
    from adsum_agents.imatch.preferences import Preferences

    names = [f"f{n}" for n in range(50)]
    header("49 linked statements", "Build", "Compare", "Choose a question")
    for kind, rule in ("Conditions", "{1} if {0}"), ("Trade-offs", "{0} over {1}"):
        build = partial(Preferences, [rule.format(*two) for two in pairwise(names)])
        taste = build()
        jobs = build, partial(taste.compare, names[:25], names[:1] + names[26:]), taste.question
        row(kind, *(duration(best(job)) for job in jobs))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

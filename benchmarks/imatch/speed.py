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


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """A result, and the least CPU time of up to five runs that fit in a second."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, min(times)


def row(*cells: object) -> None:
    """Print a row of a Markdown table. A float is a time in seconds."""
    shown = (f"{float(f'{c * 1000:.3g}'):,g} ms" if isinstance(c, float) else c for c in cells)
    print("|", " | ".join(map(str, shown)), "|", flush=True)


def header(*names: str) -> None:
    """Start a Markdown table."""
    row(*names)
    print("|---" * len(names) + "|")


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
        for n, best in enumerate(np.argpartition(-scores, 10)[:, :10]):
            for item in best[np.argsort(-scores[n, best])]:
                pair = {"person": who[start + n]["id"], "item": what[item]["id"]}
                print(json.dumps(pair | {"score": float(scores[n, item])}))


def run(*command: str) -> str:
    """A whole process's wall time, CPU time and peak memory."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{wall:.1f} s ({cpu:.1f} s CPU), {usage.ru_maxrss / 1024:.0f} MB"


def compare(label: str, people: str, items: str) -> None:
    """A row for the top 10 from two CSV files."""
    peer = run(sys.executable, "-m", "benchmarks.imatch.speed", "scikit_learn", people, items)
    command = [sys.executable, "-c", "from adsum_agents.imatch.cli import app; app()", "rank"]
    command += ["--people", people, "--items", items, "--top", "10", "--format", "jsonl"]
    row(label, run(*command), run(*command, "--method", "keywords"), peer)


def rank() -> None:
    """Top 10 of 10,000 items for each of 10,000 people."""
    header("Words in a text", "iMatch, default", "iMatch, `keywords`", "scikit-learn TF-IDF")
    for words in 15, 100:
        with tempfile.TemporaryDirectory() as folder:
            people, items = f"{folder}/people.csv", f"{folder}/items.csv"
            for seed, path in enumerate((people, items)):
                write_texts(Path(path), words, seed)
            compare(str(words), people, items)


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

    header("Applicants", "Choices each", "iMatch", "`matching`", "Ratio")
    for applicants, choices in (100, 10), (300, 10), (500, 10), (500, 50), (1000, 10), (COUNT, 10):
        market = rankings(applicants, choices)
        pairs, seconds = timed(partial(ours, market))
        try:
            expected, slower = timed(partial(peer, market))
        except RecursionError:
            row(f"{applicants:,}", choices, seconds, "`RecursionError`", "")
        else:
            assert pairs == expected
            row(f"{applicants:,}", choices, seconds, slower, f"{slower / seconds:.0f}×")


def total() -> None:
    """The highest total score, beside SciPy with a column for each seat."""
    from scipy.optimize import linear_sum_assignment

    from adsum_agents.imatch.assignment import Market, assign

    header("People × items", "iMatch", "SciPy")
    for people, items in (1000, 1000), (2000, 100), (5000, 250):
        scores = np.random.default_rng(0).random((people, items)) * np.linspace(0.5, 1, items)
        who, what = (list(map(str, range(count))) for count in scores.shape)
        assign(Market(who[:200], what[:100], scores[:200, :100].copy()), "total")  # loads Numba
        result, seconds = timed(
            partial(assign, Market(who, what, scores, people // items), "total")
        )
        peer: float | str = "not run"
        if people <= 2000:
            seats = scores.repeat(people // items, axis=1)
            pairs, peer = timed(partial(linear_sum_assignment, seats, maximize=True))
            assert np.isclose(result.total, seats[pairs].sum())
        row(f"{people:,} × {items:,}", seconds, peer)


def preferences() -> None:
    """Fifty features, each tied to the next."""
    from adsum_agents.imatch.preferences import Preferences

    names = [f"f{n}" for n in range(50)]
    header("49 linked statements", "Build", "Compare", "Choose a question")
    for kind, rule in ("Conditions", "{1} if {0}"), ("Trade-offs", "{0} over {1}"):
        taste, building = timed(
            partial(Preferences, [rule.format(*two) for two in pairwise(names)])
        )
        comparing = timed(partial(taste.compare, names[:25], names[:1] + names[26:]))[1]
        row(kind, building, comparing, timed(taste.question)[1])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

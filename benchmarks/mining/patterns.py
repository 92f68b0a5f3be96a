"""Sequences, utility, uncertain data and trees beside rusket, SPMF and scikit-learn.

    python -m benchmarks.mining.patterns [trees]

SPMF_CLASSPATH says where SPMF's classes are.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sized
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adsum_miners import sequences, tree, uncertain, utility
from benchmarks.common import data, duration, header, row, skip
from benchmarks.mining.racing import Outcome, peer, race

Figures = tuple[int, Outcome]  # the rows found, and the times


def lines(name: str) -> list[str]:
    return (data("mining") / name).read_text().splitlines()


def spmf(algorithm: str, name: str, limit: int) -> tuple[int, float]:
    """The rows that it finds, and its best seconds in one JVM."""
    timer = Path(__file__).with_name("SpmfTimer.java")
    with tempfile.TemporaryDirectory() as folder:
        words = map(str, [timer, algorithm, data("mining") / name, Path(folder, "out"), limit])
        printed = subprocess.check_output(["java", "-cp", os.environ["SPMF_CLASSPATH"], *words])
    seconds, rows = printed.split()[-2:]
    return int(rows), float(seconds)


def against(
    ours: Callable[[], Sized], rusket: Callable[[], Any] | None, *job: Any, limit: int = 0
) -> Figures:
    """Race against rusket, if it has this miner, and an SPMF `job`: an algorithm and a file."""
    sizes = {len(ours()), *([len(rusket()[0])] if rusket else [])}
    times = race({"": ours, **({"rusket": rusket} if rusket else {})})
    if job:
        size, times[f"SPMF {job[0]}"] = spmf(job[0], job[1], limit)
        sizes.add(size)
    if len(sizes) > 1:
        raise SystemExit(f"the miners disagree: they find {sizes} rows")
    mine = times.pop("")
    return sizes.pop(), Outcome(mine, *min(times.items(), key=lambda pair: pair[1]))


def sequence_race(name: str, count: int, *, with_spmf: bool = False) -> Figures:
    rows = [[int(word) for word in line.split() if word[0] != "-"] for line in lines(name)]
    mine = peer("rusket._rusket").prefixspan_mine_py

    def rusket() -> Any:
        starts = np.cumsum([0, *map(len, rows)], dtype=np.uintp)
        return mine(starts, np.fromiter(chain.from_iterable(rows), np.uint32), count)

    job = ("PrefixSpan", name) if with_spmf else ()
    return against(partial(sequences, rows, min_count=count), rusket, *job, limit=count)


def utilities(name: str) -> list[dict[int, int]]:
    parts = (line.split(":") for line in lines(name))
    return [dict(zip(map(int, a.split()), map(int, b.split()), strict=True)) for a, _, b in parts]


def utility_race(name: str, floor: int, algorithm: str) -> Figures:
    rows = utilities(name)
    lists = list(map(list, rows)), [list(map(float, each.values())) for each in rows]
    sparse = algorithm != "EFIM"
    rusket = partial(peer("rusket._rusket").hupm_mine_py, *lists, floor) if sparse else None
    return against(partial(utility, rows, min_utility=floor), rusket, algorithm, name, limit=floor)


def top_race(name: str, top: int) -> Figures:
    return against(partial(utility, utilities(name), top=top), None, "THUI", name, limit=top)


def uncertain_race(name: str, count: int) -> Figures:
    cells = (line.replace(")", "").split() for line in lines(name))
    rows = [{int(a): float(b) for a, b in (cell.split("(") for cell in each)} for each in cells]
    return against(partial(uncertain, rows, min_count=count), None, "UH-Mine", name, limit=count)


def pattern_rows() -> Iterator[tuple[str, str, Figures, float]]:
    yield "sequences", "BIKE, 43", sequence_race("BIKE.txt", 43, with_spmf=True), 2.5
    for name, count in (("BIKE", 1000), ("SIGN", 73), ("kosarak25k", 40), ("kosarak25k", 1000)):
        yield "sequences", f"{name}, {count}", sequence_race(f"{name}.txt", count), 2.5
    yield "utility", "foodmart, 1,000", utility_race("foodmart_utility.txt", 1000, "FHM"), 2
    yield "utility", "chess, 450,000", utility_race("chess_utility.txt", 450_000, "EFIM"), 2
    yield "utility, top 100", "chess", top_race("chess_utility.txt", 100), 2
    yield "expected support", "mushroom, 813", uncertain_race("mushroom_uncertain.txt", 813), 2


def patterns() -> None:
    if "SPMF_CLASSPATH" not in os.environ:
        skip("set SPMF_CLASSPATH to SPMF's jar or classes")
    header("Work", "Data, threshold", "Rows", "Adsum", "Fastest peer", "Ratio", "Goal", text=2)
    for task, title, (size, outcome), goal in pattern_rows():
        row(task, title, f"{size:,}", *outcome.cells(), f"{goal}×")


def trees() -> None:
    train, test = (
        pd.read_csv(data("mining") / f"uci_adult_{part}.csv", header=None)
        for part in ("train", "test")
    )
    both = pd.concat([train, test.replace(r"\.$", "", regex=True)])
    coded = both.apply(lambda c: c if c.dtype.kind == "i" else c.factorize(sort=True)[0])
    known, unseen = np.split(coded.to_numpy(np.float32), [len(train)])
    model = peer("sklearn.tree").DecisionTreeClassifier(random_state=0)
    ours = {
        name: partial(tree, train, algorithm=name) for name in ("c4.5", "id3", "sliq", "sprint")
    }
    ours["sprint, partitioned"] = partial(ours["sprint"], parallel="partitioned")
    grown = {name: grow() for name, grow in ours.items()}
    times = race({**ours, "": partial(model.fit, known[:, :-1].copy(), known[:, -1])})
    header("Tree", "Leaves", "Test accuracy (goal 85.5%)", "Time", "Speed (goal 1×)")
    figures = {name: (each.leaves, each.accuracy(test)) for name, each in grown.items()}
    figures[""] = model.get_n_leaves(), model.score(unseen[:, :-1], unseen[:, -1])
    for name, (leaves, accuracy) in figures.items():
        speed = f"{times[''] / times[name]:.1f}×"
        row(name or "scikit-learn", f"{leaves:,}", f"{accuracy:.1%}", duration(times[name]), speed)


if __name__ == "__main__":
    trees() if sys.argv[1:] == ["trees"] else patterns()

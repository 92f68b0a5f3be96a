"""Time sequences, utility, uncertain and tree beside their peers, in a warm process.

    python benchmarks/mining/patterns.py DATA [WORKLOAD …] [--spmf CLASSPATH] [--alone]

DATA is the folder of the mining data sets. Prints Markdown, without the peers that are absent.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adsum_miners import sequences, tree, uncertain, utility

Timing = tuple[float, float, int]  # seconds on the clock and of CPU, and the size of the result
Contender = tuple[str, Callable[[], Timing]]


def timed(work: Callable[[], int]) -> Timing:
    """The best of up to eight runs, as many as start within a second, and at least three."""
    walls: list[float] = []
    cpus: list[float] = []
    while len(walls) < 3 or (len(walls) < 8 and sum(walls) < 1):
        wall, cpu = time.perf_counter(), time.process_time()
        size = work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return min(walls), min(cpus), size


@dataclass
class Bench:
    """Each workload yields Adsum's contenders first, and then the peers."""

    data: Path
    classpath: str | None

    def lines(self, name: str) -> list[str]:
        return (self.data / name).read_text().splitlines()

    def spmf(self, algorithm: str, name: str, limit: int) -> Contender:
        def run() -> Timing:
            if not self.classpath:
                raise ImportError("give --spmf")
            timer = Path(__file__).with_name("SpmfTimer.java")
            with tempfile.TemporaryDirectory() as folder:
                arguments = [algorithm, self.data / name, Path(folder) / "out", limit]
                command = ["java", "-cp", self.classpath, *map(str, [timer, *arguments])]
                wall, cpu, size = subprocess.check_output(command, text=True).split()[-3:]
            return float(wall), float(cpu), int(size)

        return f"SPMF {algorithm}", run

    def sequences(self, name: str, count: int) -> Iterator[Contender]:
        rows = [[int(w) for w in line.split() if w[0] != "-"] for line in self.lines(name)]

        def rusket() -> int:
            starts = np.cumsum([0, *map(len, rows)], dtype=np.uintp)
            items = np.fromiter(chain.from_iterable(rows), np.uint32)
            return len(import_module("rusket._rusket").prefixspan_mine_py(starts, items, count)[0])

        yield contender("Adsum", lambda: len(sequences(rows, min_count=count)))
        yield contender("rusket", rusket)
        if self.lines(name)[0].rstrip().endswith("-2"):  # SPMF reads only its own format
            yield self.spmf("PrefixSpan", name, count)

    def utilities(self, name: str) -> list[dict[int, int]]:
        parts = (line.split(":") for line in self.lines(name))
        return [
            dict(zip(map(int, a.split()), map(int, b.split()), strict=True)) for a, _, b in parts
        ]

    def utility(self, name: str, floor: int, *, sparse: bool) -> Iterator[Contender]:
        rows = self.utilities(name)
        lists = list(map(list, rows)), [list(map(float, row.values())) for row in rows]

        def rusket() -> int:
            return len(import_module("rusket._rusket").hupm_mine_py(*lists, floor)[0])

        yield contender("Adsum", lambda: len(utility(rows, min_utility=floor)))
        if sparse:
            yield contender("rusket", rusket)
        for algorithm in ("FHM", "d2HUP") if sparse else ("EFIM",):
            yield self.spmf(algorithm, name, floor)

    def top(self, name: str, top: int, *, dense: bool = False) -> Iterator[Contender]:
        rows = self.utilities(name)
        yield contender("Adsum", lambda: len(utility(rows, top=top)))
        yield self.spmf("THUI", name, top)
        if dense:
            last = int(utility(rows, top=top).utilities[-1])
            yield "SPMF EFIM, told the last utility", self.spmf("EFIM", name, last)[1]

    def uncertain(self, name: str, count: int) -> Iterator[Contender]:
        cells = (line.replace(")", "").split() for line in self.lines(name))
        rows = [{int(a): float(b) for a, b in (c.split("(") for c in row)} for row in cells]
        mine = partial(uncertain, rows, min_count=count)
        yield contender("Adsum", lambda: len(mine()))
        yield contender("Adsum, probability 0.9", lambda: len(mine(min_probability=0.9)))
        yield contender("Adsum, 1,000 most probable", lambda: len(mine(top=1000)))
        yield self.spmf("UH-Mine", name, count)

    def trees(self) -> Iterator[Contender]:
        frame = pd.read_csv(self.data / "uci_adult_train.csv", header=None)
        coded = frame.apply(lambda c: c if c.dtype.kind == "i" else c.factorize(sort=True)[0])
        matrix, labels = coded.to_numpy(np.float32)[:, :-1], coded.to_numpy()[:, -1]

        def ours(**options: Any) -> int:
            return len(tree(frame, **options))

        def theirs(criterion: str) -> int:
            model = import_module("sklearn.tree").DecisionTreeClassifier(criterion=criterion)
            return int(model.fit(matrix, labels).tree_.node_count)

        for algorithm in ("c4.5", "id3", "sliq", "sprint"):
            yield contender(f"Adsum {algorithm}", partial(ours, algorithm=algorithm))
        for parallel in ("synchronous", "partitioned"):
            grow = partial(ours, algorithm="sprint", parallel=parallel)
            yield contender(f"Adsum sprint, {parallel}", grow)
        for criterion in ("gini", "entropy"):
            yield contender(f"scikit-learn {criterion}", partial(theirs, criterion))


def contender(name: str, work: Callable[[], int]) -> Contender:
    return name, partial(timed, work)


WORKLOADS: dict[str, Callable[[Bench], Iterator[Contender]]] = {
    "bike": lambda bench: bench.sequences("BIKE.txt", 43),
    "sign": lambda bench: bench.sequences("SIGN.txt", 73),
    "kosarak": lambda bench: bench.sequences("kosarak25k.txt", 40),
    "foodmart": lambda bench: bench.utility("foodmart_utility.txt", 1000, sparse=True),
    "chess": lambda bench: bench.utility("chess_utility.txt", 450_000, sparse=False),
    "foodmart-top": lambda bench: bench.top("foodmart_utility.txt", 1000),
    "chess-top": lambda bench: bench.top("chess_utility.txt", 100, dense=True),
    "mushroom": lambda bench: bench.uncertain("mushroom_uncertain.txt", 813),
    "adult": Bench.trees,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("workloads", nargs="*", help=", ".join(WORKLOADS))
    parser.add_argument("--spmf", metavar="CLASSPATH", help="where SPMF's classes are")
    parser.add_argument("--alone", action="store_true", help="run no peer")
    options = parser.parse_args()
    bench = Bench(options.data, options.spmf)
    print("| Workload | Miner | Result | Wall, ms | CPU, ms | Wall ÷ first | CPU ÷ first |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for workload in options.workloads or WORKLOADS:
        first = None
        for name, run in WORKLOADS[workload](bench):
            if options.alone and not name.startswith("Adsum"):
                continue
            try:
                wall, cpu, size = timing = run()
            except ImportError as error:
                print(f"{workload}: no {name}: {error}", file=sys.stderr)
                continue
            label, first = "" if first else workload, first or timing
            print(
                f"| {label} | {name} | {size:,} | {wall * 1e3:,.0f} | {cpu * 1e3:,.0f} "
                f"| {wall / first[0]:.1f} | {cpu / first[1]:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

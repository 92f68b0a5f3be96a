"""Itemsets and rules beside pyfim, rusket and efficient-apriori, from lists to a result.

    python benchmarks/mining/itemsets.py DATA [GROUP]... [--cpu]

The groups are all, closed, maximal, rules, top, classics, file and memory.
DATA is the folder with `expected.json`. Install the three peers first. Runs take turns, each keeps
its best time, and every one of our results is checked against the agreed answer. With `--cpu`
the time is that of all threads together, which a busy machine disturbs less.
"""

import gc
import json
import math
import statistics
import sys
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from importlib import import_module
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import adsum_miners
from adsum_miners.frequent.api import ALGORITHMS

Lists = list[list[Any]]
Contenders = Mapping[str, Callable[[], Any]]

ROUNDS = 5
CLOCK = time.process_time if "--cpu" in sys.argv else time.perf_counter
CLASSIC_WORK = (
    ("groceries.csv", 98),
    ("groceries.csv", 10),
    ("retail.dat", 441),
    ("mushroom.dat", 2438),
)
TOP = 1000

fim = import_module("fim")
rusket = import_module("rusket._rusket")


def read(path: Path) -> Lists:
    if path.name.endswith(".csv.gz"):
        frame = pl.read_csv(path, infer_schema=False, columns=["InvoiceNo", "StockCode"])
        grouped = frame.group_by("InvoiceNo", maintain_order=True).agg(pl.col("StockCode").unique())
        return list(grouped["StockCode"].to_list())
    lines = path.read_text().splitlines()
    if path.suffix == ".csv":
        return [line.split(",") for line in lines]
    return [list(map(int, line.split())) for line in lines]


def rusket_itemsets(baskets: Lists, least: int) -> Any:
    """rusket's raw entry point, after the fastest encoding that plain Python has."""
    code_of: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(baskets)), np.int32)
    offsets = np.zeros(len(baskets) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, baskets), np.int32), out=offsets[1:])
    return rusket.fpgrowth_from_csr(offsets, codes, len(code_of), least, None)


def rusket_rules(baskets: Lists, least: int, confidence: float) -> Any:
    counts, offsets, codes = rusket_itemsets(baskets, least)
    flat = codes.tolist()
    sets = [sorted(flat[start:end]) for start, end in pairwise(offsets.tolist())]
    supports, measures = (counts / len(baskets)).tolist(), ["support", "confidence"]
    return rusket.association_rules_inner(
        sets, supports, len(baskets), "confidence", confidence, False, measures
    )


def itemset_peers(baskets: Callable[[], Lists], least: int, kind: str) -> Contenders:
    peers = {
        "pyfim fpgrowth": lambda: fim.fpgrowth(baskets(), target=kind[0], supp=-least),
        "pyfim eclat": lambda: fim.eclat(baskets(), target=kind[0], supp=-least),
    }
    if kind == "all":
        peers["rusket"] = lambda: rusket_itemsets(baskets(), least)
    return peers


def race(ours: Contenders, peers: Contenders) -> dict[str, float]:
    """Best times in milliseconds. What takes over 250 ms runs twice, and over a second, once."""
    best = dict.fromkeys([*ours, *peers], math.inf)
    for turn in range(ROUNDS):
        for name, run in {**ours, **peers}.items():
            if turn and best[name] > (250 if turn > 1 else 1000):
                continue
            start = CLOCK()
            result = run()
            best[name] = min(best[name], (CLOCK() - start) * 1000)
            del result
    return best


def compare(ours: Contenders, peers: Contenders, answer: tuple[int, int]) -> Iterator[float]:
    """Print a row for each of ours, and yield its ratio."""
    for title, run in ours.items():
        result = run()
        if (len(result), result.counts.sum()) != answer:
            raise SystemExit(f"{title}: wrong result")
    times = race(ours, peers)
    peer = min(peers, key=times.__getitem__)
    for title in ours:
        ratio = times[peer] / times[title]
        figures = f"{times[title]:.1f} ms | {peer} {times[peer]:.1f} ms | {ratio:.1f}×"
        print(f"| {title} | {answer[0]:,} | {figures} |", flush=True)
        yield ratio


def from_file(path: Path, least: int) -> Any:
    columns = {"basket": "InvoiceNo", "item": "StockCode"} if path.suffix == ".gz" else {}
    baskets = import_module("adsum_miners.files").read_baskets(path, **columns)
    return adsum_miners.itemsets(baskets, min_count=least)


def agreed(folder: Path, group: str) -> Iterator[float]:
    """The workloads of `expected.json`."""
    workloads = json.loads((folder / "expected.json").read_text())["workloads"]
    if group == "top":  # each data set once
        workloads = list({w["dataset"]: w for w in workloads if w["task"] == "all"}.values())
    for work in workloads:
        if not work["task"].startswith("all" if group in ("file", "top") else group):
            continue
        path, least, task = folder / work["dataset"], work["min_count"], work["task"]
        title, answer = (
            f"{task.replace('_', ' ')}, {path.name}, {least}",
            (work["count"], work["sum_support"]),
        )
        baskets = cache(partial(read, path))
        ours: Callable[[], Any]
        if group == "file":
            ours, peers = (
                partial(from_file, path, least),
                itemset_peers(partial(read, path), least, task),
            )
        elif group == "top":
            ours = partial(adsum_miners.itemsets, baskets(), top=TOP)
            counts = adsum_miners.itemsets(baskets(), min_count=least).counts[:TOP]
            title, answer = f"top {TOP}, {path.name}", (TOP, counts.sum())
            peers = itemset_peers(baskets, int(counts[-1]), task)  # they are told the threshold
        elif group == "rules":
            confidence, single = work["min_confidence"], "single" in task
            choice = {"min_confidence": confidence, "max_consequent": 1 if single else None}
            ours = partial(adsum_miners.rules, baskets(), min_count=least, **choice)
            peers = {"rusket": partial(rusket_rules, baskets(), least, confidence)}
            if single:
                options = {"supp": -least, "conf": confidence * 100, "report": "ac", "mode": "o"}
                peers["pyfim fpgrowth"] = partial(fim.fpgrowth, baskets(), target="r", **options)
                peers["pyfim eclat"] = partial(fim.eclat, baskets(), target="r", **options)
        else:
            ours = partial(adsum_miners.itemsets, baskets(), min_count=least, kind=task)
            peers = itemset_peers(baskets, least, task)
        yield from compare({title: ours}, peers, answer)


def classics(folder: Path) -> Iterator[float]:
    peer = import_module("efficient_apriori").itemsets_from_transactions
    for name, least in CLASSIC_WORK:
        baskets = read(folder / name)
        mine = partial(adsum_miners.itemsets, baskets, min_count=least)
        ours = {
            f"{each}, {name}, {least}": partial(mine, algorithm=each) for each in ALGORITHMS[1:]
        }
        peers = {"efficient-apriori": partial(peer, baskets, (least - 0.5) / len(baskets), 99)}
        yield from compare(ours, peers, (len(mine()), mine().counts.sum()))


def memory(folder: Path) -> None:
    """Peak memory with ten times the baskets, and with ten copies that share no item."""
    print("| Work | Baskets | Itemsets | Peak |\n|---|---|---|---|")
    for name, least in (("retail.dat", 5), ("mushroom.dat", 407)):
        baskets = read(folder / name)
        copies = [[item * 10 + copy for item in row] for copy in range(10) for row in baskets]
        adsum_miners.itemsets(baskets, min_count=least)
        for title, rows, threshold in (
            (name, baskets, least),
            ("… ten times over", baskets * 10, least * 10),
            ("… ten copies with their own items", copies, least),
        ):
            tracemalloc.start()
            found = len(adsum_miners.itemsets(rows, min_count=threshold))
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            print(f"| {title}, {threshold} | {len(rows):,} | {found:,} | {peak:.0f} MB |")


def main(folder: str, *groups: str) -> None:
    gc.disable()  # collections would count mostly against the peers, which build many objects
    for group in groups or (
        "all",
        "closed",
        "maximal",
        "rules",
        "top",
        "classics",
        "file",
        "memory",
    ):
        if group == "memory":
            memory(Path(folder))
            continue
        print("| Work, data, count | Rows | Adsum | Fastest peer | Ratio |\n|---|---|---|---|---|")
        ratios = classics(Path(folder)) if group == "classics" else agreed(Path(folder), group)
        print(f"| Geometric mean | | | | {statistics.geometric_mean(ratios):.1f}× |\n")


if __name__ == "__main__":
    main(*(argument for argument in sys.argv[1:] if argument != "--cpu"))

"""Itemsets and rules beside pyfim, rusket and efficient-apriori.

    python -m benchmarks.mining.itemsets all|others

Each of our results is first checked against the agreed answer in `expected.json`.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, count, pairwise
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import polars as pl

from adsum_miners import itemsets, read_baskets, rules
from adsum_miners.frequent.api import ALGORITHMS
from benchmarks.common import data, header, row
from benchmarks.mining.racing import Contenders, Outcome, peer, race

Lists = list[list[Any]]
Work = dict[str, Any]

TOP = 1000
TOP_DATA = ("chess.dat", "groceries.csv", "retail.dat")
CLASSIC_WORK = (("groceries.csv", 98), ("retail.dat", 441), ("mushroom.dat", 2438))

fim, rusket = peer("fim"), peer("rusket._rusket")


def read(path: Path) -> Lists:
    if path.name.endswith(".csv.gz"):
        frame = pl.read_csv(path, infer_schema=False, columns=["InvoiceNo", "StockCode"])
        grouped = frame.group_by("InvoiceNo", maintain_order=True).agg(pl.col("StockCode").unique())
        return list(grouped["StockCode"].to_list())
    lines = path.read_text().splitlines()
    if path.suffix == ".csv":
        return [line.split(",") for line in lines]
    return [list(map(int, line.split())) for line in lines]


@cache
def lists_of(name: str) -> Lists:
    return read(data("mining") / name)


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
        "pyfim FP-growth": lambda: fim.fpgrowth(baskets(), target=kind[0], supp=-least),
        "pyfim Eclat": lambda: fim.eclat(baskets(), target=kind[0], supp=-least),
    }
    if kind == "all":
        peers["rusket"] = lambda: rusket_itemsets(baskets(), least)
    return peers


def agreed(task: str) -> list[Work]:
    workloads = json.loads((data("mining") / "expected.json").read_text())["workloads"]
    return [work for work in workloads if work["task"].startswith(task)]


def checked(ours: Callable[[], Any], work: Work) -> Callable[[], Any]:
    result = ours()
    if (len(result), result.counts.sum()) != (work["count"], work["sum_support"]):
        raise SystemExit(f"wrong result for {work}")
    return ours


def short(name: str) -> str:
    return name.partition(".")[0].removesuffix("_long")


def from_file(path: Path, least: int) -> Any:
    columns: Any = {"basket": "InvoiceNo", "item": "StockCode"} if path.suffix == ".gz" else {}
    return itemsets(read_baskets(path, **columns), min_count=least)


def from_lists(work: Work) -> Outcome:
    name, least, kind = work["dataset"], work["min_count"], work["task"]
    ours = partial(itemsets, lists_of(name), min_count=least, kind=kind)
    return Outcome.of(checked(ours, work), itemset_peers(partial(lists_of, name), least, kind))


def all_itemsets() -> None:
    timings = ("Adsum", "Fastest peer")
    header("Data, count", "Itemsets", *timings, "Ratio (goal 2×)", "From a file", "Ratio (goal 4×)")
    ratios = []
    for work in agreed("all"):
        path, least = data("mining") / work["dataset"], work["min_count"]
        listed, peers = from_lists(work), itemset_peers(partial(read, path), least, "all")
        fastest = {listed.peer: peers[listed.peer]}  # all read the file in the same way
        filed = Outcome.of(checked(partial(from_file, path, least), work), fastest)
        ratios.append((listed.ratio, filed.ratio))
        title = f"{short(path.name)}, {least}"
        row(title, f"{work['count']:,}", *listed.cells(), *filed.cells()[::2])
    first, second = (f"{geometric_mean(each):.1f}×" for each in zip(*ratios, strict=True))
    row("Geometric mean (goal 3×)", "", "", "", first, "", second)


def rule_race(work: Work) -> Outcome:
    baskets, least = lists_of(work["dataset"]), work["min_count"]
    confidence, single = work["min_confidence"], "single" in work["task"]
    choice = {"min_confidence": confidence, "max_consequent": 1 if single else None}
    peers = {"rusket": partial(rusket_rules, baskets, least, confidence)}
    if single:
        options = {"supp": -least, "conf": confidence * 100, "report": "ac", "mode": "o"}
        peers["pyfim FP-growth"] = partial(fim.fpgrowth, baskets, target="r", **options)
        peers["pyfim Eclat"] = partial(fim.eclat, baskets, target="r", **options)
    return Outcome.of(checked(partial(rules, baskets, min_count=least, **choice), work), peers)


def top_race(name: str) -> Outcome:
    """The peers have no top N, so they are told the threshold that Adsum has to search for."""
    ours = partial(itemsets, lists_of(name), top=TOP)
    least = int(ours().counts[-1])
    answer = itemsets(lists_of(name), min_count=least).counts[:TOP].sum()
    work = {"count": TOP, "sum_support": answer}
    return Outcome.of(checked(ours, work), itemset_peers(partial(lists_of, name), least, "all"))


def slowest_classic(name: str, least: int) -> tuple[str, Outcome]:
    baskets, other = lists_of(name), peer("efficient_apriori").itemsets_from_transactions
    mine = partial(itemsets, baskets, min_count=least)
    work = {"count": len(mine()), "sum_support": mine().counts.sum()}
    ours = {each: checked(partial(mine, algorithm=each), work) for each in ALGORITHMS[1:]}
    times = race({**ours, "": partial(other, baskets, (least - 0.5) / len(baskets), 99)})
    slowest = max(ours, key=times.__getitem__)
    return slowest, Outcome(times[slowest], "efficient-apriori", times[""])


def other_rows() -> Iterator[tuple[str, str, Outcome, int]]:
    for work in (*agreed("closed"), *agreed("maximal"), *agreed("rules")):
        outcome = (rule_race if "min_confidence" in work else from_lists)(work)
        task = work["task"].replace("_", ", ", 1).replace("_", " ")
        yield task, f"{short(work['dataset'])}, {work['min_count']}", outcome, 2
    for name in TOP_DATA:
        yield f"top {TOP:,}", short(name), top_race(name), 2
    for name, least in CLASSIC_WORK:
        slowest, outcome = slowest_classic(name, least)
        yield f"the slowest classic: {slowest}", f"{short(name)}, {least}", outcome, 3


def others() -> None:
    header("Work", "Data, count", "Adsum", "Fastest peer", "Ratio", "Goal", text=2)
    for task, title, outcome, goal in other_rows():
        row(task, title, *outcome.cells(), f"{goal}×")


if __name__ == "__main__":
    others() if sys.argv[1:] == ["others"] else all_itemsets()

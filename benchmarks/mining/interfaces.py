"""Each miner through each interface; first runs, distributed mining and the dashboard's page.

    python -m benchmarks.mining.interfaces calls [SIZE|JOB ...]
    python -m benchmarks.mining.interfaces others

The sizes are small, large and tenfold. By default every job gets its large input, and itemsets all.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from adsum import Platform
from adsum_agents.mining import tasks
from adsum_agents.mining.agent import Miner
from adsum_agents.mining.site import MiningSite
from adsum_miners import itemsets, read_baskets
from adsum_ontologies import mining as m
from benchmarks.common import best, best_async, data, duration, header, row
from benchmarks.interfaces import ADSUM, Call, running, time_calls

SIZES = ("small", "large", "tenfold")
SMALL_LINES = 100
SITES = 3
FIND_RULES = """async () => {
  document.querySelector(".mining tbody")?.replaceChildren();
  document.querySelector(".mining button.primary").click();
  while (!document.querySelector(".mining tbody tr")) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
}"""


class Job(NamedTuple):
    task: str
    file: str
    options: dict[str, Any]


JOBS = {
    "itemsets": Job("itemsets", "kosarak25k.txt", {"min_support": 0.003}),
    "closed": Job("itemsets", "kosarak25k.txt", {"min_support": 0.003, "kind": "closed"}),
    "maximal": Job("itemsets", "kosarak25k.txt", {"min_support": 0.003, "kind": "maximal"}),
    "top": Job("itemsets", "kosarak25k.txt", {"top": 1000}),
    "apriori": Job("itemsets", "kosarak25k.txt", {"min_support": 0.003, "algorithm": "apriori"}),
    "rules": Job("rules", "kosarak25k.txt", {"min_support": 0.005}),
    "sequences": Job("sequences", "BIKE.txt", {"min_support": 0.005}),
    "utility": Job("utility", "foodmart_utility.txt", {"top": 1000}),
    "uncertain": Job("uncertain", "mushroom_uncertain.txt", {"min_support": 0.15}),
    "tree": Job("tree", "uci_adult_train.csv", {}),
    "predict": Job("tree", "uci_adult_test.csv", {}),
}
ACTIONS: dict[str, tuple[Any, str]] = {
    "itemsets": (m.MineItemsets, "baskets"),
    "rules": (m.MineRules, "baskets"),
    "sequences": (m.MineSequences, "sequences"),
    "utility": (m.MineUtility, "baskets"),
    "uncertain": (m.MineUncertain, "baskets"),
    "tree": (m.MineTree, "records"),
}


def sized(name: str, size: str, scratch: Path) -> Path:
    """A data set's first lines, all of it, or ten copies."""
    lines = (data("mining") / name).read_bytes().strip().splitlines()
    chosen = {"small": lines[:SMALL_LINES], "large": lines, "tenfold": lines * 10}[size]
    (path := scratch / f"{size}-{name}").write_bytes(b"\n".join(chosen) + b"\n")
    return path


def call_of(title: str, size: str, scratch: Path) -> Call:
    task, name, options = JOBS[title]
    source = path = sized(name, size, scratch)
    if size == "small" and "min_support" in options:
        options = options | {"min_support": max(0.05, options["min_support"])}
    if title == "predict":
        source, options = scratch / "tree.json", {"predict": path}
        tasks.tree(data("mining") / "uci_adult_train.csv").tree.save(source)
    kind, field = ACTIONS[task]
    sent = {key: v.read_bytes() if isinstance(v, Path) else v for key, v in options.items()}
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]

    def function() -> object:
        return list(getattr(tasks, task)(source, **options))

    function()  # compiles, which `others` times
    lines = f"{Path(name).stem}, {len(path.read_bytes().splitlines()):,}"
    action = kind(**{field: source.read_bytes()}, **sent)
    return Call(title, lines, "miner", action, function, ["mine", task, source, *flags])


def calls(scratch: Path, *words: str) -> Iterator[Call]:
    itemsets(read_baskets(data("mining") / "kosarak25k.txt"), 0.1)  # as any earlier use would
    for title in [word for word in words if word in JOBS] or JOBS:
        sizes = [word for word in words if word in SIZES]
        for size in sizes or (SIZES if title == "itemsets" else ["large"]):
            yield call_of(title, size, scratch)


def first_run(path: Path, *options: str) -> float:
    """The seconds of `adsum mine itemsets` with nothing compiled."""
    with tempfile.TemporaryDirectory() as cache:
        command = [ADSUM, "mine", "itemsets", str(path), *options]
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        run = partial(subprocess.run, check=True, capture_output=True, env=environment)
        return best(partial(run, command), 1)


def compare(title: str, seconds: float, other: str, theirs: float) -> None:
    row(title, other, duration(seconds), duration(theirs), f"{seconds / theirs:.1f}")


def first_runs(scratch: Path) -> None:
    groceries = data("mining") / "groceries.csv"
    (tiny := scratch / "tiny.csv").write_text("\n".join(groceries.read_text().splitlines()[:20]))
    pandas = best(partial(subprocess.run, [sys.executable, "-c", "import pandas"], check=True))
    for title, seconds in (
        ("20 lines (goal: 1.0)", min(first_run(tiny, "--min-count=2") for _ in range(3))),
        ("groceries", min(first_run(groceries, "--min-support=0.01") for _ in range(3))),
        ("groceries, closed", first_run(groceries, "--min-support=0.01", "--closed")),
    ):
        compare(f"First `adsum mine` ever: {title}", seconds, "`import pandas`", pandas)


async def distributed(scratch: Path) -> None:
    async with Platform() as platform:
        await platform.spawn(Miner, "miner")
        sites = [await platform.spawn(MiningSite, f"site-{n}") for n in range(SITES)]
        for size in SIZES:
            central: Any = call_of("itemsets", size, scratch).action
            lines = central.baskets.splitlines()
            for number, site in enumerate(sites):
                part = b"\n".join(lines[number::SITES])
                await platform.ask(site, m.HoldPartition(dataset="all", baskets=part))
            spread = m.MineDistributed(dataset="all", min_support=central.min_support)
            asks = [partial(platform.ask, "miner", action) for action in (spread, central)]
            if (await asks[0]()).itemsets != (await asks[1]()).itemsets:
                raise SystemExit(f"{size}: FDM and central mining differ")
            ours, theirs = await best_async(asks[0]), await best_async(asks[1])
            compare(f"FDM, {SITES} sites, {len(lines):,} baskets", ours, "One miner", theirs)


def page(scratch: Path) -> None:
    with running() as up, up.page("page/mining") as view:
        for size in SIZES:
            call = call_of("rules", size, scratch)
            action: Any = call.action
            view.locator("input[type=file]").set_input_files(str(call.command[2]))
            view.locator("input[name=support]").fill(str(100 * action.min_support))
            view.evaluate(FIND_RULES)  # the platform's first request loads the miners
            title = f"The page's rules, {len(action.baskets.splitlines()):,} baskets"
            compare(
                title,
                best(partial(view.evaluate, FIND_RULES)),
                "HTTP",
                best(up.asking("miner", action)),
            )


def main(part: str = "calls", *words: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if part == "calls":
            asyncio.run(time_calls({"miner": Miner}, calls(scratch, *words)))
            return
        header("Work", "Beside", "Time", "Its time", "Ratio", text=2)
        first_runs(scratch)
        asyncio.run(distributed(scratch))
        page(scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The same itemsets through each interface, and the file readers on their own.

    python benchmarks/mining/interfaces.py DATA [readers|warm|processes]...

DATA is the folder with `groceries.csv`. The small, large and tenfold inputs are the bundled
sample, `kosarak25k.txt` and ten copies of it. Each figure is the best of a few runs.
"""

import asyncio
import base64
import inspect
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from adsum import Platform
from adsum_agents.mining.agent import Miner
from adsum_agents.mining.site import MiningSite
from adsum_miners import files, itemsets
from adsum_ontologies import mining as m

SAMPLE = Path(__file__).parents[2] / "examples" / "groceries-sample.csv"
ADSUM = str(Path(sys.executable).with_name("adsum"))
SITES = 3


async def best(work: Callable[[], Any], rounds: int = 5) -> str:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        if inspect.isawaitable(result := work()):
            await result
        times.append(time.perf_counter() - start)
    return f"{min(times) * 1000:,.1f} ms"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str) -> None:
    row(*names)
    print("|---" + "|--:" * (len(names) - 1) + "|")


def inputs(data: Path, scratch: Path) -> list[tuple[Path, float]]:
    tenfold = scratch / "kosarak25k-tenfold.txt"
    tenfold.write_bytes(((data / "kosarak25k.txt").read_bytes().rstrip() + b"\n") * 10)
    large = [(data / "kosarak25k.txt", 0.002), (tenfold, 0.002)]
    return [(SAMPLE, 0.05), (data / "groceries.csv", 0.01), *large]


async def readers(data: Path, scratch: Path) -> None:
    header("File", "Size", "Read in")
    for name, read in (
        ("groceries.csv", files.read_baskets),
        ("retail.dat", files.read_baskets),
        ("online_retail_long.csv.gz", files.read_baskets),
        ("BIKE.txt", files.read_sequences),
        ("chess_utility.txt", files.read_utility),
        ("mushroom_uncertain.txt", files.read_uncertain),
        ("uci_adult_train.csv", lambda path: files.read_records(path).columns()),
    ):
        size = f"{(data / name).stat().st_size / 1e6:.1f} MB"
        row(name, size, await best(partial(read, data / name), 4))


async def warm(data: Path, scratch: Path) -> None:
    def function(content: bytes, support: float) -> list[Any]:
        return list(itemsets(files.read_baskets(content), support))

    header("Input", "Itemsets", "Function", "Agent", f"FDM, {SITES} sites")
    async with Platform() as platform:
        await platform.spawn(Miner, "miner")
        sites = [await platform.spawn(MiningSite, f"site-{n}") for n in range(SITES)]
        for path, support in inputs(data, scratch):
            content = path.read_bytes()
            for number, site in enumerate(sites):
                part = b"\n".join(content.splitlines()[number::SITES])
                await platform.ask(site, m.HoldPartition(dataset="all", baskets=part))
            central = m.MineItemsets(baskets=content, min_support=support)
            spread = m.MineDistributed(dataset="all", min_support=support)
            page = await platform.ask("miner", central)
            if page.itemsets != (await platform.ask("miner", spread)).itemsets:
                raise SystemExit(f"{path.name}: FDM and central mining differ")
            row(
                f"{path.name}, {support}",
                f"{page.found:,}",
                await best(partial(function, content, support)),
                await best(partial(platform.ask, "miner", central)),
                await best(partial(platform.ask, "miner", spread), 2),
            )


@contextmanager
def running_platform(scratch: Path) -> Iterator[str]:
    os.environ["ADSUM_DATA"] = str(scratch / "platform")
    with subprocess.Popen([ADSUM, "up", "--port", "0"], stdout=subprocess.PIPE, text=True) as up:
        try:
            next(line for line in up.stdout or () if line.startswith("Ready"))
            yield (scratch / "platform" / "address").read_text().strip()
        finally:
            up.terminate()


async def processes(data: Path, scratch: Path) -> None:
    def run(*command: object, **environment: str) -> None:
        words = list(map(str, command))
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL, env=os.environ | environment)

    def first_run() -> None:
        with tempfile.TemporaryDirectory() as cache:
            run(ADSUM, "mine", "itemsets", tiny, "--min-count", 2, NUMBA_CACHE_DIR=cache)

    def post(path: Path, support: float) -> None:
        token = (scratch / "platform" / "token").read_text().strip()
        body = {"baskets": base64.b64encode(path.read_bytes()).decode(), "min-support": support}
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        address = f"{url}/api/agents/miner/mine-itemsets"
        request = urllib.request.Request(address, json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request) as reply:
            json.load(reply)

    tiny = scratch / "tiny.csv"
    tiny.write_text("\n".join(SAMPLE.read_text().splitlines()[:20]))
    header("Whole process", "Time")
    row("`adsum mine itemsets` on 20 lines, with nothing compiled", await best(first_run))
    row("`import pandas`", await best(partial(run, sys.executable, "-c", "import pandas")))
    print()
    header("Input", "HTTP", "`adsum ask`", "`adsum mine`")
    with running_platform(scratch) as url:
        for path, support in inputs(data, scratch):
            ask = ("ask", "miner", "mine-itemsets", f"baskets=@{path}", f"min-support={support}")
            mine = ("mine", "itemsets", path, "--min-support", support)
            row(
                f"{path.name}, {support}",
                await best(partial(post, path, support)),
                await best(partial(run, ADSUM, *ask), 3),
                await best(partial(run, ADSUM, *mine), 3),
            )


async def main(data: str, *parts: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for part in (readers, warm, processes):
            if not parts or part.__name__ in parts:
                await part(Path(data), Path(scratch))
                print()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

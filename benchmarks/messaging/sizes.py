"""How storage and links grow with their job: `python -m benchmarks.messaging.sizes`.

Both nodes are in this process, so a time is the work of the two ends together.
"""

import asyncio
import logging
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from shutil import which

import uvloop

from adsum import Action, Agent, Platform, State, on
from adsum.storage.backup import backup, restore
from adsum.web import Server
from benchmarks.common import duration, header, row, skip
from benchmarks.messaging.measure import nats_server

SCALES = (1, 10, 100)
AGENTS, ROWS, BYTES = 10, 2000, 500_000
TOKEN = "a token for this benchmark alone"

times: dict[str, list[float]] = defaultdict(list)


class Fill(Action[None]):
    rows: int = 0


class Weigh(Action[int]):
    data: bytes


class Visits(State):
    count: int = 0


class Shelf(Agent[Visits]):
    @on.request
    async def fill(self, action: Fill) -> None:
        self.state.count += 1
        for n in range(action.rows):
            self.store[str(n)] = n

    @on.request
    async def weigh(self, action: Weigh) -> int:
        return len(action.data)


@contextmanager
def timed(label: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    times[label].append(time.perf_counter() - start)


@asynccontextmanager
async def nodes(link: str, folder: Path) -> AsyncIterator[tuple[Platform, Callable[[], Platform]]]:
    """A running node, and the way to make a second."""
    if link == "cluster":
        with nats_server(folder) as url:
            async with Platform(nats=url) as near:
                yield near, partial(Platform, node="far", nats=url)
    else:
        async with Platform(data=folder / "near") as near:
            url = (await near.use(Server(near, token=TOKEN))).url
            yield near, partial(Platform, node="far", join=url, token=TOKEN, data=folder / "far")


async def measure(link: str, scale: int, folder: Path) -> None:
    names = [f"shelf-{n}" for n in range(AGENTS * scale)]
    async with nodes(link, folder) as (near, second):
        near.install(Shelf)
        async with second() as far:
            with timed(f"Spawn {AGENTS} durable agents, one by one, {link}"):
                for name in names:
                    await far.spawn(Shelf, name)
            data = bytes(BYTES * scale)
            with timed(f"Send {BYTES // 1000} kB to a durable agent, {link}"):
                await near.ask(names[0], Weigh(data=data), timeout=120)
            await near.ask(names[1], Fill(rows=ROWS * scale))
            with timed(f"Move an agent that stores {ROWS:,} values, {link}"):
                await near.ams.move(names[1], "main")
        if link == "cluster":
            with timed(f"Take over {AGENTS} agents from a node that has left"):
                await asyncio.gather(*(near.ask(name, Fill(), timeout=120) for name in names))
            return
        with timed(f"Back up and restore {AGENTS} agents"):
            backup(folder / "far", folder / "backup")
            restore(folder / "backup", folder / "far")
        with timed(f"Restart a leaf with {AGENTS} agents"):
            async with second() as far:
                await far.launch({names[0]: Shelf})
                await near.ask(names[-1], Fill())


async def main() -> None:
    for link in ("leaf", "cluster"):
        for scale in (1, *SCALES):  # the first warms up
            with tempfile.TemporaryDirectory() as folder:
                await measure(link, scale, Path(folder))
    header("Job", "As named", *(f"{scale} times that" for scale in SCALES[1:]))
    for label, seconds in times.items():
        row(label, *map(duration, seconds[1:]))


if __name__ == "__main__":
    if not which("nats-server"):
        skip("this needs nats-server")
    logging.getLogger("adsum").setLevel(logging.ERROR)
    uvloop.run(main())

"""Through Prosody, beside two SPADE agents, as a table: `python -m benchmarks.xmpp [RUNS]`.

Each run has three processes: the server, an agent that answers and counts, and one that drives it.
"""

import asyncio
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from shutil import which
from statistics import median
from typing import Any

import uvloop

from adsum import Action, Agent, Concept, Platform, on
from adsum.transport.xmpp import Xmpp
from benchmarks.common import header, row, skip
from benchmarks.messaging.measure import BODY, WARM_UP, free_port, second_process
from benchmarks.messaging.prosody import COMPONENT, SECRET, prosody

COUNTS = {"ask": 500, "inform": 1500}
PAIRS = {
    "SPADE to SPADE": ("spade", "spade"),
    "Adsum to Adsum, components": ("component", "component"),
    "Adsum to SPADE, component": ("component", "spade"),
    "SPADE to Adsum, component": ("spade", "component"),
    "Adsum to SPADE, account": ("account", "spade"),
    "SPADE to Adsum, account": ("spade", "account"),
}
ECHO = {
    "spade": "echo@localhost",
    "component": f"echo@{COMPONENT}",
    "account": "echo@localhost/echo",
}


class Note(Concept):
    text: str


class Tally(Action[str]):
    text: str


class Echo(Agent[Any]):
    count = 0

    @on.inform
    async def note(self, note: Note) -> None:
        self.count += 1

    @on.inform
    async def plain_note(self, text: str) -> None:
        self.count += 1

    @on.request
    async def tally(self, action: Tally) -> str:
        return str(self.count).zfill(len(BODY))

    @on.request
    async def plain_tally(self, text: str) -> str:
        return str(self.count).zfill(len(BODY))


@contextmanager
def timed(count: int) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(count / (time.perf_counter() - start), flush=True)


async def ours(kind: str, to: str, port: int, component_port: int) -> None:
    """Drive `to`, or be the echo if there is none."""
    account = "driver@localhost" if to else "echo@localhost"
    component = f"other-{COMPONENT}" if to else COMPONENT
    address, port = (account, port) if kind == "account" else (component, component_port)
    async with Platform() as platform:
        server = f"127.0.0.1:{port}"
        await platform.use(Xmpp(platform, address, SECRET, server=server, domains=[COMPONENT]))
        if not to:
            await platform.spawn(Echo, "echo")
            print("ready", flush=True)
            await asyncio.Event().wait()
        for _ in range(WARM_UP):
            await platform.ask(to, Tally(text=BODY))
        with timed(COUNTS["ask"]):
            for _ in range(COUNTS["ask"]):
                await platform.ask(to, Tally(text=BODY))
        with timed(COUNTS["inform"]):
            for _ in range(COUNTS["inform"]):
                await platform.inform(to, Note(text=BODY))
            assert int(await platform.ask(to, Tally(text=BODY))) == COUNTS["inform"]


async def theirs(to: str, port: int) -> None:
    from benchmarks.messaging import spade_peer

    if not to:
        await spade_peer.serve(port)
    for workload, count in COUNTS.items():
        driver = spade_peer.Driver(workload, count, to)
        driver.measure = timed
        await spade_peer.start(workload, port, driver)
        await driver.finished.wait()
    os._exit(0)


def run(driver: str, echo: str) -> list[float]:
    ports = free_port(), free_port()
    with prosody(*ports), second_process(__spec__.name, echo, "", *ports):
        command = [sys.executable, "-m", __spec__.name, driver, ECHO[echo], *map(str, ports)]
        return [float(rate) for rate in subprocess.check_output(command).split()]


def table(runs: int) -> None:
    if not (find_spec("spade") and which("prosody")):
        skip("this needs spade and prosody")
    rates: dict[str, list[list[float]]] = defaultdict(list)
    for _ in range(runs):
        for name, pair in PAIRS.items():
            rates[name].append(run(*pair))
    medians = {name: [median(c) for c in zip(*rows, strict=True)] for name, rows in rates.items()}
    header("Through Prosody", "Round trips a second", "One-way a second", "Goal")
    for name, ours in medians.items():
        beside = zip(ours, medians["SPADE to SPADE"], strict=True)
        figures = (f"{rate:,.0f} ({rate / spade:.2f}×)" for rate, spade in beside)
        row(name, *figures, "1×" if "Adsum" in name else "")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["spade", to, port, _]:
            uvloop.run(theirs(to, int(port)))
        case [kind, to, port, component_port]:
            uvloop.run(ours(kind, to, int(port), int(component_port)))
        case given:
            table(int(given[0]) if given else 1)

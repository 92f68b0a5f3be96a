"""Messages a second between two processes over FIPA HTTP, beside JADE, which needs `JADE_JAR`.

Run from the repository's root: `python -m benchmarks.interop.http_speed`.
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from time import perf_counter
from urllib.parse import urlsplit

import uvloop

from adsum import AID, Action, Agent, Concept, Message, Platform, on
from adsum.transport.fipa_http import FipaHttp
from benchmarks.common import header, row, skip
from tests.interop.jade import compile_agents, running_jade

TRIPS = 2500
ONE_WAY = 4 * TRIPS
ROUNDS = 3
JADE_WARM_UP = 6
"""Rounds that are not counted, for the JIT compiler."""

Rates = list[tuple[float, float]]


class Note(Concept):
    text: str


class Repeat(Action[Note]):
    text: str


class Echo(Agent):
    @on.request
    async def repeat(self, action: Repeat) -> Note:
        return Note(text=action.text)

    @on.inform
    async def take(self, note: Note) -> None:
        pass


class TextEcho(Agent):
    @on.request
    async def repeat(self, message: Message) -> Message:
        return message.reply("inform", message.content)

    @on.inform
    async def take(self, message: Message) -> None:
        pass


async def serve() -> None:
    async with Platform("far") as platform:
        gateway = await platform.use(FipaHttp(platform))
        await platform.spawn(Echo, "typed")
        await platform.spawn(TextEcho, "echo")
        print(gateway.url, flush=True)
        await asyncio.to_thread(sys.stdin.read)


async def rates(
    ask: Callable[[int], Awaitable[object]], tell: Callable[[int], Awaitable[None]]
) -> Rates:
    """One-way messages count as delivered when a request sent after them has been answered."""
    await ask(0)
    found = []
    for _ in range(ROUNDS):
        start = perf_counter()
        for count in range(TRIPS):
            await ask(count)
        middle = perf_counter()
        for count in range(ONE_WAY):
            await tell(count)
        await ask(0)
        found.append((TRIPS / (middle - start), ONE_WAY / (perf_counter() - middle)))
    return found


async def drive(url: str) -> dict[str, Rates]:
    echo, typed = AID("echo@far", url), AID("typed@far", url)
    async with Platform("near") as platform:
        await platform.use(FipaHttp(platform))

        async def ask(count: int) -> None:
            await platform.send(
                Message("request", receiver=echo, content=f"hello {count}", reply_with=f"r{count}")
            )
            assert (await platform.receive()).content == f"hello {count}"

        table = {
            "Adsum, text": await rates(
                ask,
                lambda count: platform.send(
                    Message("inform", receiver=echo, content=f"hello {count}")
                ),
            ),
            "Adsum, typed content in SL": await rates(
                lambda count: platform.ask(typed, Repeat(text=f"hello {count}")),
                lambda count: platform.inform(typed, Note(text=f"hello {count}")),
            ),
        }
        assert not platform.dead_letters
        return table


def adsum() -> dict[str, Rates]:
    command = [sys.executable, "-m", "benchmarks.interop.http_speed", "serve"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as far:
        assert far.stdout is not None
        return uvloop.run(drive(far.stdout.readline().strip()))


def jade() -> Rates:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compile_agents([Path(__file__).with_name("Bench.java")], folder)
        with running_jade("far", ["echo:Bench"], folder) as url:
            arguments = f"{urlsplit(url).port},{TRIPS},{ONE_WAY},{JADE_WARM_UP + ROUNDS}"
            with running_jade("near", [f"driver:Bench({arguments})"], folder):
                rounds = [line.split() for line in (folder / "rates").read_text().splitlines()]
    return [(float(trips), float(one_way)) for trips, one_way in rounds[JADE_WARM_UP:]]


def main() -> None:
    if not os.environ.get("JADE_JAR"):
        skip("set JADE_JAR to JADE's class path")
    measured = {"JADE, text": jade()} | adsum()
    table = {k: [*map(statistics.median, zip(*v, strict=True))] for k, v in measured.items()}
    header("Over FIPA HTTP", "Round trips a second", "One-way a second", "Goal")
    for label, ours in table.items():
        beside = zip(ours, table["JADE, text"], strict=True)
        figures = (f"{rate:,.0f} ({rate / theirs:.2f}×)" for rate, theirs in beside)
        row(label, *figures, "1×" if "Adsum" in label else "")


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        uvloop.run(serve())
    else:
        main()

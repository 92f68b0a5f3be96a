"""The dashboard's cost with no page open, and its speed under load.

`python -m benchmarks.dashboard cost`, or `load`.
"""

import asyncio
import itertools
import json
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import psutil
import uvloop
from playwright.sync_api import Page, expect, sync_playwright

from adsum import Platform
from adsum.web import Server
from benchmarks.messaging.measure import BODY, second_process
from benchmarks.messaging.ours import Echo, Note, Ping

AGENTS, RATE = 10_000, 50_000
PAIRS = 8
WATCH = 4.0

_MONITOR = """() => {
  window.longest = 0;
  let last = performance.now();
  setInterval(() => {
    longest = Math.max(longest, performance.now() - last - 10);
    last = performance.now();
  }, 10);
}"""


async def one_way(platform: Platform, count: int) -> None:
    for _ in range(count):
        await platform.inform("echo", Note(body=BODY))
    await platform.settle()


async def round_trips(platform: Platform, count: int) -> None:
    for _ in range(count):
        await platform.ask("echo", Ping(body=BODY))


async def cost() -> None:
    """Alternate runs with and without a server, each long enough for the sweeping timer."""
    print("| Workload | Bare, a second | With a server | Loss (goal: at most 5%) |")
    print("|---|--:|--:|--:|")
    for name, work, count in (("One-way", one_way, 200_000), ("Ask", round_trips, 70_000)):
        rates: dict[bool, list[float]] = {False: [], True: []}
        for served in (False, True, True, False) * (PAIRS // 2):
            async with Platform() as platform:
                await platform.spawn(Echo, "echo")
                if served:
                    await platform.use(Server(platform))
                await work(platform, 2000)
                start = time.perf_counter()
                await work(platform, count)
                rates[served].append(count / (time.perf_counter() - start))
        loss = statistics.median(1 - b / a for a, b in zip(*rates.values(), strict=True))
        bare, full = map(statistics.median, rates.values())
        print(f"| {name} | {bare:,.0f} | {full:,.0f} | {loss:.1%} |", flush=True)


async def serve() -> None:
    """Send `RATE` messages a second, to each of `AGENTS` agents in turn."""
    async with Platform() as platform:
        names = [f"echo-{number}" for number in range(AGENTS)]
        await platform.launch(dict.fromkeys(names, Echo))
        server = await platform.use(Server(platform))
        print(json.dumps([server.url, server.link, server.tokens.operator_token]), flush=True)
        receivers, sent, start = itertools.cycle(names), 0, time.monotonic()
        while True:
            for _ in range(min(int((time.monotonic() - start) * RATE) - sent, 1000)):
                await platform.inform(next(receivers), Note(body=BODY))
                sent += 1
            await asyncio.sleep(0.002)


def timed(step: Callable[[], Any]) -> str:
    start = time.perf_counter()
    step()
    return f"{(time.perf_counter() - start) * 1000:,.0f} ms"


def watched(page: Page, url: str, token: str, server: psutil.Process) -> str:
    """The platform's rate and CPU share, and the page's longest stall, over a few seconds."""

    def turns() -> tuple[float, float]:
        text = page.request.get(
            f"{url}/metrics", headers={"Authorization": f"Bearer {token}"}
        ).text()
        line = next(one for one in text.splitlines() if 'turns_total{kind="echo"' in one)
        return float(line.split()[-1]), time.monotonic()

    first, start = turns()
    server.cpu_percent()
    page.evaluate("longest = 0")
    page.wait_for_timeout(WATCH * 1000)
    stall, share = page.evaluate("longest"), server.cpu_percent()
    last, end = turns()
    return f"{(last - first) / (end - start):,.0f} | {share:.0f}% | {stall:.0f} ms"


def load() -> None:
    with second_process(__spec__.name, "serve") as line, sync_playwright() as playwright:
        url, link, token = json.loads(line)
        server = next(one for one in psutil.Process().children() if "serve" in one.cmdline())
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page()
        page.add_init_script(f"({_MONITOR})()")
        page.goto(f"{url}/sign-in")
        print("| Open | Turns a second | Platform's CPU | Longest stall | First drawn | Filtered |")
        print("|---|--:|--:|--:|--:|--:|")
        print(f"| No view | {watched(page, url, token, server)} | | |")

        def shown(text: str) -> None:
            expect(page.get_by_text(text, exact=True).first).to_be_visible(timeout=60_000)

        def open_view(address: str, text: str) -> None:
            page.goto(address)
            shown(text)

        def narrow() -> None:
            page.get_by_role("searchbox").first.fill("echo-9876")
            shown("echo-9876")

        for name, address, text in (
            ("Agents", link, "echo-0"),
            ("Sniffer", f"{url}/#/sniffer", "(others)"),
        ):
            drawn = timed(partial(open_view, address, text))
            if name == "Sniffer":
                shown("sampling")
            figures = watched(page, url, token, server)
            print(f"| {name} | {figures} | {drawn} | {timed(narrow)} |", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve"]:
            uvloop.run(serve())
        case ["cost"]:
            uvloop.run(cost())
        case ["load"]:
            load()
        case _:
            sys.exit(__doc__)

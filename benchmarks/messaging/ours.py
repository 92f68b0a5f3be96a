"""Adsum's side: `python -m benchmarks.messaging.ours WORKLOAD PATH COUNT [LOOP]`.

It uses the public typed API with default settings, and builds each content afresh.
"""

import asyncio
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import uvloop

from adsum import Action, Agent, Concept, Platform, State, on
from benchmarks.messaging.measure import BODY, WARM_UP, measured, nats_server, second_process


class Pong(Concept):
    body: str


class Ping(Action[Pong]):
    body: str


class Note(Concept):
    body: str


class Run(Action[None]):
    workload: str
    count: int


class Echo(Agent):
    count = 0

    @on.inform
    async def hear(self, note: Note) -> None:
        self.count += 1

    @on.request
    async def answer(self, ping: Ping) -> Pong:
        return Pong(body=str(self.count).zfill(len(BODY)))


class Tally(State):
    count: int = 0
    asked: int = 0


class DurableEcho(Agent[Tally]):
    @on.inform
    async def hear(self, note: Note) -> None:
        self.state.count += 1

    @on.request
    async def answer(self, ping: Ping) -> Pong:
        self.state.asked += 1
        return Pong(body=str(self.state.count).zfill(len(BODY)))


class Driver(Agent):
    @on.request
    async def run(self, run: Run) -> None:
        await self.asks(WARM_UP)
        with measured(run.count):
            if run.workload == "ask":
                await self.asks(run.count)
            elif run.workload == "ask-64":
                await asyncio.gather(*(self.asks(run.count // 64) for _ in range(64)))
            elif run.workload == "move":
                for n in range(run.count):
                    await self.ams.move("echo", "other" if n % 2 else "main")
            else:
                for _ in range(run.count):
                    await self.inform("echo", Note(body=BODY))
                assert int((await self.ask("echo", Ping(body=BODY))).body) == run.count

    async def asks(self, count: int) -> None:
        for _ in range(count):
            await self.ask("echo", Ping(body=BODY))


@asynccontextmanager
async def stage(path: str, folder: str) -> AsyncIterator[Platform]:
    """A platform from which `echo` is reached along a path."""
    async with AsyncExitStack() as stack:
        if path.startswith("nats"):
            other = ["nats", stack.enter_context(nats_server(folder))]
            platform = await stack.enter_async_context(Platform(nats=other[1]))
        else:
            platform = await stack.enter_async_context(
                Platform(data=None if path == "local" else folder)
            )
        if path.startswith("leaf"):
            from adsum.web import Server

            endpoint = await platform.use(Server(platform, data=folder))
            other = [endpoint.url, f"{folder}/token"]
        kind = DurableEcho if path.endswith("durable") else Echo
        if path.startswith(("leaf", "nats")):
            platform.install(kind)
            serving = second_process(__spec__.name, "serve", kind.__name__, folder, *other)
            await asyncio.to_thread(stack.enter_context, serving)
        else:
            await platform.spawn(kind, "echo")
        yield platform


async def serve(kind: str, folder: str, url: str, more: str) -> None:
    if url == "nats":
        platform = Platform(node="other", nats=more)
    else:
        with open(more) as token:  # noqa: ASYNC230
            platform = Platform(
                node="other", join=url, token=token.read().strip(), data=f"{folder}/leaf"
            )
    async with platform:
        await platform.spawn(globals()[kind], "echo")
        print("ready", flush=True)
        await asyncio.Event().wait()


async def spawn(count: int) -> None:
    async with Platform() as platform:
        with measured(count):
            for _ in range(count):
                await platform.spawn(Echo)
        before = time.process_time()
        await asyncio.sleep(1)
        assert time.process_time() - before < 0.01, "idle agents use CPU"


async def search(entries: int) -> None:
    class Shop(Agent):
        def __init__(self, sells: str) -> None:
            self.services = ("shop", sells)

    async with Platform() as platform:
        for n in range(entries):
            await platform.spawn(Shop, sells=f"good-{n}")
        with measured(5000):
            for n in range(5000):
                assert len(await platform.df.search(f"good-{n * 7919 % entries}")) == 1


async def main(workload: str, path: str, count: int) -> None:
    if workload in ("spawn", "search"):
        await (spawn if workload == "spawn" else search)(count)
        return
    with tempfile.TemporaryDirectory() as folder:
        async with stage(path, folder) as platform:
            driver = await platform.spawn(Driver)
            await platform.ask(driver, Run(workload=workload, count=count), timeout=600)


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        uvloop.run(serve(*sys.argv[2:]))
    run = asyncio.run if sys.argv[4:] == ["asyncio"] else uvloop.run
    run(main(sys.argv[1], sys.argv[2], int(sys.argv[3])))

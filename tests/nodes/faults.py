"""Numbered requests to stateful agents, while real processes and servers fail.

`python -m tests.nodes.faults COUNT SEED` runs more faults than the test does.
"""

import asyncio
import contextlib
import itertools
import os
import random
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

from adsum import AskError, Platform
from tests.nodes import ledgers
from tests.nodes.ledgers import Append, Entries
from tests.nodes.nats import Servers, free_ports
from tests.running import Running

LEASE = "3"
LEDGERS = {"one": "a", "two": "b", "far": "leaf"}
COPIES = {"one-told": "b", "one-asked": "b"}


class Wire:
    """The leaf's way to its hub, which can be cut."""

    def __init__(self, target):
        self.target, self.ends = target, set()

    async def connect(self, reader, writer):
        async def copy(source, sink):
            self.ends.add(sink)
            with contextlib.suppress(OSError), contextlib.closing(sink):
                while data := await source.read(1 << 16):
                    sink.write(data)
            self.ends.discard(sink)

        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(writer):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.target)
            await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    def cut(self):
        for end in list(self.ends):
            end.transport.abort()


class Trial:
    def __init__(self, servers, nodes, wire, client, seed):
        self.servers, self.nodes, self.wire, self.client = servers, nodes, wire, client
        self.chance = random.Random(seed)
        self.acknowledged = {name: {} for name in LEDGERS}
        self.unknown = Counter()
        self.news = asyncio.Event()
        self.asking = True

    async def stream(self, name, numbers):
        while self.asking:
            n = next(numbers)
            try:
                self.acknowledged[name][n] = await self.client.ask(name, Append(n=n), timeout=90)
            except AskError as error:
                self.unknown[f"{name}: {error.reason.code}"] += 1
            self.news.set()

    async def progress(self, names=LEDGERS):
        """Wait for a seeded number of further answers from each agent."""
        goals = {n: len(self.acknowledged[n]) + self.chance.randint(5, 25) for n in names}
        while any(len(self.acknowledged[name]) < goal for name, goal in goals.items()):
            self.news.clear()
            await self.news.wait()

    async def declared_dead(self, node):
        membership = self.client.node.network.membership
        changed, before = asyncio.Event(), membership.on_change
        with mock.patch.object(membership, "on_change", lambda n: (before(n), changed.set())):
            while membership.alive(node):
                changed.clear()
                await changed.wait()

    async def move(self):
        name = self.chance.choice([*LEDGERS, *COPIES])
        with contextlib.suppress(AskError):
            await self.client.ams.move(name, self.chance.choice(list(self.nodes)))

    async def restart(self, name):
        await asyncio.to_thread(self.nodes[name].kill)
        if name != "leaf" and self.chance.random() < 0.5:
            await self.declared_dead(name)
        await asyncio.to_thread(self.nodes[name].start)

    async def kill_a_node(self):
        await self.restart(self.chance.choice(list(self.nodes)))

    async def kill_during_a_move(self):
        moving = asyncio.ensure_future(self.move())
        for _ in range(self.chance.randrange(40)):
            await self.client.node.network.membership.client.flush()
        await self.kill_a_node()
        moving.cancel()

    async def pause_past_the_lease(self):
        process = self.nodes[name := self.chance.choice("ab")].process
        process.send_signal(signal.SIGSTOP)
        try:
            await self.declared_dead(name)
        finally:
            process.send_signal(signal.SIGCONT)

    async def restart_nats(self):
        for n in range(3):
            self.servers.kill(n)
        for n in range(3):
            await asyncio.to_thread(self.servers.start, n)

    async def kill_one_server(self):
        self.servers.kill(n := self.chance.randrange(3))
        await self.progress()
        await asyncio.to_thread(self.servers.start, n)

    async def cut_the_leafs_link(self):
        self.wire.cut()

    FAULTS = (
        kill_a_node,
        kill_during_a_move,
        pause_past_the_lease,
        restart_nats,
        kill_one_server,
        cut_the_leafs_link,
    )

    async def run(self, count):
        for name, node in (COPIES | LEDGERS).items():
            await self.client.ams.spawn("ledger", name, node=node, copy_to=name * (name == "one"))
        counters = {name: itertools.count() for name in LEDGERS}
        streams = [self.stream(name, counters[name]) for name in LEDGERS for _ in range(2)]
        streaming = asyncio.gather(*streams)
        faults = list(itertools.islice(itertools.cycle(self.FAULTS), count))
        self.chance.shuffle(faults)
        try:
            for number, fault in enumerate(faults, 1):
                async with asyncio.timeout(120):
                    await self.progress()
                    print(number, fault.__name__, flush=True)
                    await fault(self)
                    await self.progress()
                    await self.move()
            self.asking = False
            await streaming
        except TimeoutError:
            print(self.client.node.network.membership.names.records, self.unknown)
            print(await self.client.ams.agents())
            raise
        finally:
            streaming.cancel()
        await self.check()

    async def check(self):
        for name, positions in self.acknowledged.items():
            entries = await self.client.ask(name, Entries(), timeout=90)
            assert list(entries) == sorted(set(entries)), f"{name}: repeated or out of order"
            assert {n: entries[position] for n, position in positions.items()} == {
                n: n for n in positions
            }, f"{name}: an acknowledged request is not where it was said to be"
            if name == "one":
                await self.client.ask(name, Append(n=entries[-1] + 1))
                for copy in COPIES:
                    copied = await self.client.ask(copy, Entries())
                    assert copied[: len(entries)] == entries, f"{copy} differs"


async def trial(folder, count, seed):
    (port,) = free_ports(1)
    wire = Wire(port)
    with Servers(folder, 3) as servers, contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, ADSUM_LEASE=LEASE))
        proxy = await asyncio.start_server(wire.connect, "127.0.0.1", 0)
        stack.callback(proxy.close)
        nodes = {}

        async def start(name, *options, **env):
            arguments = (ledgers.__file__, "--no-bundled", "--node", name, *options)
            nodes[name] = Running(folder / name, *arguments, env={"ADSUM_LEASE": LEASE, **env})
            await asyncio.to_thread(nodes[name].start)
            stack.callback(lambda: (nodes[name].kill(), print(name, nodes[name].output[:4000])))

        await start("a", "--nats", servers.url, "--port", port)
        await start("b", "--nats", servers.url)
        url = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        await start("leaf", "--join", url, ADSUM_TOKEN=nodes["a"].token)
        async with Platform(node="client", nats=servers.url) as client:
            done = Trial(servers, nodes, wire, client, seed)
            await done.run(count)
        wire.cut()
    return done


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        outcome = asyncio.run(trial(Path(scratch), int(sys.argv[1]), int(sys.argv[2])))
    print(sum(map(len, outcome.acknowledged.values())), "acknowledged requests, all in place")
    print("requests that ended in an error:", dict(outcome.unknown))

"""The time of a failover, and memory over a soak: `… endurance failover`, `… soak MINUTES`."""

import asyncio
import sys
import tempfile
import time

import psutil
import uvloop

from benchmarks.common import duration, header, row
from benchmarks.messaging.measure import BODY
from benchmarks.messaging.ours import DurableEcho, Echo, Note, Ping, stage


async def failover() -> None:
    header("Failover", "From kill -9 to the next answer")
    for run in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            async with stage("nats-durable", folder) as platform:
                await platform.ask("echo", Ping(body=BODY))
                (other,) = (p for p in psutil.Process().children() if "serve" in p.cmdline())
                other.kill()
                start = time.perf_counter()
                await platform.ask("echo", Ping(body=BODY))
                row(f"Run {run}", duration(time.perf_counter() - start))


async def soak(minutes: int) -> None:
    """Each round has mail to a durable agent on a leaf, a spawn and a kill, and a move."""
    with tempfile.TemporaryDirectory() as folder:
        async with stage("leaf-durable", folder) as platform:
            platform.install(DurableEcho)
            processes, rounds = (psutil.Process(), *psutil.Process().children()), 0
            for minute in range(1, minutes + 1):
                until = time.monotonic() + 60
                while time.monotonic() < until:
                    notes = (platform.inform("echo", Note(body=BODY)) for _ in range(100))
                    await asyncio.gather(*notes)
                    await platform.ask(visitor := await platform.spawn(Echo), Ping(body=BODY))
                    await platform.ams.kill(visitor)
                    rounds += 1
                    assert int((await platform.ask("echo", Ping(body=BODY))).body) == 100 * rounds
                    await platform.ams.move("echo", "other" if rounds % 10 else "main")
                    await asyncio.sleep(0.1)
                sizes = [f"{process.memory_info().rss / 2**20:.1f}" for process in processes]
                print(f"minute {minute}, {rounds} rounds, MiB of hub and leaf:", *sizes, flush=True)


uvloop.run(failover() if sys.argv[1] == "failover" else soak(int(sys.argv[2])))

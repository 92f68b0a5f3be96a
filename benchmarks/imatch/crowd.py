"""Times a crowd that joins a campus at once: python -m benchmarks.imatch.crowd [USERS …]

Each user is simulated, and has a durable agent, one rule and three interests.
"""

import asyncio
import gc
import random
import resource
import sys
import tempfile
import time

from adsum import Platform
from adsum_agents.imatch.agent import IMatch
from adsum_agents.imatch.interests import Topics
from adsum_agents.imatch.planner import OPEN_MATCHES, USUAL_FEATURES
from adsum_ontologies import imatch as say
from benchmarks.common import duration, header, row

PATIENCE = 600
"""The seconds to wait for any one user's matches."""


async def enrol(platform: Platform, number: int) -> str:
    """Make a user who seeks a study partner, and give their agent's name."""
    dice = random.Random(number)
    agent = (await platform.ask("imatch", say.Join(owner=f"user-{number}"))).agent
    await platform.ask(agent, say.SetRules(rules=(" over ".join(dice.sample(USUAL_FEATURES, 2)),)))
    profile = say.SetProfile(
        interests=", ".join(dice.sample(Topics.bundled().names, 3)),
        features=tuple(dice.sample(USUAL_FEATURES, 2)),
        seeks=("study-partner",),
    )
    await platform.ask(agent, profile)
    return agent


async def measure(users: int) -> None:
    """Print how long it takes until every user has their matches."""
    with tempfile.TemporaryDirectory() as folder:
        async with Platform(data=folder) as platform:
            await platform.spawn(IMatch, "imatch")
            start, cpu = time.perf_counter(), time.process_time()
            agents = await asyncio.gather(*(enrol(platform, number) for number in range(users)))
            joined = time.perf_counter() - start
            for agent in agents:
                async with asyncio.timeout(PATIENCE):
                    while len((await platform.ask(agent, say.Show())).matches) < OPEN_MATCHES:  # noqa: ASYNC110
                        await asyncio.sleep(0.1)
            times = joined, time.perf_counter() - start, (time.process_time() - cpu) / users
            memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            letters = len(list(platform.dead_letters))
            row(f"{users:,}", *map(duration, times), letters, f"{memory:.0f} MB")


if __name__ == "__main__":
    gc.set_threshold(20_000, 10, 10)  # as under `adsum up`
    header("Users", "All joined", "All matched", "CPU for each", "Dead letters", "Peak memory")
    for count in map(int, sys.argv[1:] or (100, 1000)):
        asyncio.run(measure(count))

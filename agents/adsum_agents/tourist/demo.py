"""A simulated town for `adsum demo`, with one visitor whose phone is a real leaf node."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import cycle
from typing import Any

from adsum import AskError, Platform
from adsum_agents.tourist.datamine import DataMine, Scheme
from adsum_agents.tourist.world import DAY, World
from adsum_ontologies import tourist as say

VISITOR, PHONE = "visitor-1", "phone-1"
TOURISTS = 1200
SECONDS_PER_VISIT = 20


async def start(platform: Platform) -> str:
    """Replace `datamine` with one that has a simulated past, and send the visitor round town."""
    now = platform.now().timestamp()
    world = World(TOURISTS, seed=1, start=(now // DAY - 1) * DAY)
    past = await asyncio.to_thread(_past, world, now)

    class DemoMine(DataMine):
        wire_name = "demo-datamine"
        history = past

    await platform.ams.kill("datamine")
    await platform.spawn(DemoMine, "datamine", state=Scheme(simulated=True))
    phone = await platform.use(Platform(node=PHONE, join=platform))
    phone.install(*DataMine.spawns)
    await phone.settle()
    agent = (await platform.ask("datamine", say.Join(visitor=VISITOR))).agent or ""
    await platform.ask(agent, say.MoveTo(node=PHONE))
    await platform.use(_strolling(platform, phone, agent, world.venues))
    return f"Open Tourist City; `adsum ps` shows each new monitor move to {PHONE}"


def _past(world: World, now: float) -> dict[str, Any]:
    from adsum_agents.tourist.shortcut import Shortcut

    town = Shortcut(world, days=1)
    town.live_until(now)
    return town.store


@asynccontextmanager
async def _strolling(
    platform: Platform, phone: Platform, agent: str, venues: list[say.Venue]
) -> AsyncIterator[None]:
    async def stroll() -> None:
        with suppress(AskError):  # the visitor has been withdrawn, or an agent killed
            for venue in cycle(venues):
                await platform.ask("datamine", say.Purchase(visitor=VISITOR, venue=venue.id))
                await asyncio.sleep(SECONDS_PER_VISIT)
                await phone.ask(agent, say.Rate(happy=True))

    task = asyncio.create_task(stroll())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])

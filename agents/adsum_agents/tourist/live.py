"""Showing a simulation on the live map, from a platform of its own."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from threading import Thread

from adsum import Agent, Platform, on
from adsum.web import Server
from adsum_ontologies.tourist import Bulletin, Nearby

SECONDS_PER_HOUR = 1.0

Show = Callable[[Bulletin], None]


class Screen(Agent):
    """Stands where the map looks for the data mine, and repeats what a simulated one publishes."""

    bulletin: Bulletin | None = None

    @on.inform
    async def post(self, bulletin: Bulletin) -> None:
        self.bulletin = bulletin

    @on.subscribe
    async def keep_posted(self, query: Nearby) -> AsyncIterator[Bulletin]:
        while True:
            if self.bulletin:
                yield self.bulletin
            await self.changed()


async def serve(
    simulate: Callable[[Show], None], port: int, announce: Callable[[str], None]
) -> None:
    """Run a simulation on a thread, where its clock cannot hurry the server. Ends if cancelled."""
    loop = asyncio.get_running_loop()
    async with Platform("simulation") as platform:
        await platform.spawn(Screen, "datamine")
        server = await platform.use(Server(platform, port=port))
        announce(f"Open Tourist City in the dashboard: {server.link}")

        def show(bulletin: Bulletin) -> None:
            asyncio.run_coroutine_threadsafe(platform.inform("datamine", bulletin), loop).result()
            time.sleep(SECONDS_PER_HOUR)

        Thread(target=simulate, args=[show], daemon=True).start()
        await asyncio.Event().wait()

"""A simulated town, lived through by the real agents on a virtual clock."""

import asyncio
import gc
import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count, islice
from math import ceil
from operator import itemgetter
from random import Random
from typing import Any

from adsum import Concept, Platform, Refused, on
from adsum.testing import VirtualPlatform
from adsum_agents.tourist.datamine import DataMine, Scheme
from adsum_agents.tourist.mine import Mine
from adsum_agents.tourist.monitor import Monitor
from adsum_agents.tourist.radio import RETRY_SECONDS
from adsum_agents.tourist.scorecard import Scorecard, asking_times
from adsum_agents.tourist.tourist import Tourist
from adsum_agents.tourist.visits import Visit
from adsum_agents.tourist.world import DAY, MINUTE, Outing, SimulatedRadio, World
from adsum_ontologies import tourist as say

SITTING_BATCH, WALKING_BATCH = 15, 5
"""A phone hands over this many fixes at a time."""

Event = tuple[float, str, Concept]
"""A time, a tourist, and what their till or phone says then. With no tourist, a question."""


class _Airwaves:
    """The world's radio, under the names of the tourists' agents."""

    retry_seconds: float = RETRY_SECONDS

    def __init__(self, radio: SimulatedRadio) -> None:
        self._radio = radio
        self.agents: dict[str, str] = {}
        self.phones: dict[str, Platform] = {}
        self._owners: dict[str, str] = {}

    def add(self, tourist: str, agent: str, phone: Platform) -> None:
        self.agents[tourist], self.phones[tourist], self._owners[agent] = agent, phone, tourist

    def has_uplink(self, device: str, now: float) -> bool:
        return self._radio.has_uplink(self._owners[device], now)

    def neighbours(self, device: str, now: float) -> Iterable[str]:
        return map(self.agents.__getitem__, self._radio.neighbours(self._owners[device], now))

    async def hand_over(self, neighbour: str, report: say.SealedReport) -> None:
        await self.phones[self._owners[neighbour]].inform(neighbour, say.Deliver(report=report))


class Simulation:
    """One run. Its first day is not scored, since the stale pick needs a yesterday.

    `show` is given what the mine publishes, hour by hour. The first tourists, as many as
    `devices`, each have a leaf node with a participant's rights; the others' agents stay on the
    mine's node, which is several times quicker.
    """

    def __init__(
        self,
        world: World,
        days: int,
        policy: say.Policy | None = None,
        show: Callable[[say.Bulletin], None] | None = None,
        devices: int = 0,
    ) -> None:
        self._devices = min(devices, len(world.tourists))
        self._world, self._days, self._show = world, days, show
        self._policy = policy or say.Policy()
        self._card = Scorecard(world, self._policy)
        outings = (outing for day in islice(world.days(), days + 1) for outing in day)
        self._outings = sorted(outings, key=lambda outing: outing.arrives)
        self._air = _Airwaves(SimulatedRadio(self._outings, world.seed))
        self._verdicts = self._migrations = 0

    async def run(self) -> dict[str, Any]:
        """Live through the days, and give the figures. It needs an event loop of its own."""
        world = self._world
        with _seldom_collecting():
            await self._live()
        reports = self._card.reports
        return self._card.rates() | {
            "picks": self._card.picks,
            "tourists": len(world.tourists),
            "venues": len(world.venues),
            "days": self._days,
            "visits": len(self._outings),
            "verdicts": self._verdicts,
            "reports_per_venue_and_day": round(reports / len(world.venues) / (self._days + 1), 1),
            "devices": self._devices,
            "migrations": self._migrations,
            "epsilon": round(self._policy.epsilon, 4),
            "seed": world.seed,
            "simulated": True,
        }

    async def _live(self) -> None:
        world = self._world
        start = datetime.fromtimestamp(world.start, UTC)
        async with (
            VirtualPlatform(start=start, encode=False) as platform,
            AsyncExitStack() as leaves,
        ):
            kind = self._mine_kind()
            await platform.spawn(kind, "datamine", state=Scheme(simulated=True))
            for number, tourist in enumerate(world.tourists):
                agent = (await platform.ask("datamine", say.Join(visitor=tourist))).agent or ""
                phone: Platform = platform
                if number < self._devices:
                    phone = await leaves.enter_async_context(Platform(node=tourist, join=platform))
                    phone.install(kind.tourist_kind, kind.monitor_kind)
                    await phone.settle()
                    await phone.ask(agent, say.MoveTo(node=tourist))
                self._air.add(tourist, agent, phone)
            gc.freeze()  # the tourists' agents are here to stay
            minute = world.start
            for time, tourist, content in self._events():
                if time > minute:
                    minute = ceil(time / MINUTE) * MINUTE
                    await asyncio.sleep(minute - platform.now().timestamp())
                await self._play(platform, time, tourist, content)
            await platform.settle()

    def _mine_kind(self) -> type[DataMine]:
        """The real agents, with the world's radio, seeded noise, and a copy of each verdict."""
        run, world = self, self._world

        class SimulatedTourist(Tourist):
            radio = run._air

        class ScoredMonitor(Monitor):
            wire_name = "scored-monitor"

            @on.start
            async def count_migration(self) -> None:
                run._migrations += self.node_name == self.state.node != "main"

            def verdict(self, visit: Visit, entry: say.Entry) -> bool | None:
                if (happy := super().verdict(visit, entry)) is not None:
                    run._verdicts += 1
                    run._card.record(self._tourist, visit.venue.id, happy, self.now().timestamp())
                return happy

        prepared: dict[str, Any] = {}
        Mine(prepared, self._policy).set_venues(world.venues)

        class SimulatedMine(DataMine):
            tourist_kind, monitor_kind, noise = SimulatedTourist, ScoredMonitor, Random(world.seed)
            history = prepared

        return SimulatedMine

    def _events(self) -> Iterator[Event]:
        """In order of time. An outing's events are made only once it has begun."""
        asked = [time for day in range(self._days + 1) for time in asking_times(self._world, day)]
        order = count()
        waiting: list[tuple[float, int, str, Concept]]
        waiting = [(time, next(order), "", say.Nearby()) for time in asked]
        for outing in self._outings:
            while waiting and waiting[0][0] <= outing.arrives:
                yield _EVENT(heapq.heappop(waiting))
            for time, content in _doings(outing):
                heapq.heappush(waiting, (time, next(order), outing.tourist, content))
        yield from map(_EVENT, sorted(waiting))

    async def _play(self, platform: Platform, time: float, tourist: str, content: Concept) -> None:
        match content:
            case say.Locate():
                await self._air.phones[tourist].inform(self._air.agents[tourist], content)
            case say.Purchase():
                await platform.ask("datamine", content)
            case say.Rate():
                with suppress(Refused):  # the monitor has already seen the visitor go
                    await self._air.phones[tourist].ask(self._air.agents[tourist], content)
            case say.Nearby():
                bulletin = await platform.query_ref("datamine", content)
                if time >= self._world.start + DAY:
                    self._card.judge(bulletin.outlooks, bulletin.time)
                if self._show:
                    self._show(bulletin)


_EVENT = itemgetter(0, 2, 3)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Each full garbage collection walks every agent, which is slow in a large town."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000, 10, 10)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
        gc.unfreeze()


def _doings(outing: Outing) -> Iterator[tuple[float, Concept]]:
    """What the till and the phone see of an outing. Its hidden happiness is not among that."""
    purchase = say.Purchase(visitor=outing.tourist, venue=outing.venue.id)
    for time in outing.purchases:
        yield time, purchase
    if outing.rating is not None:
        yield outing.leaves, say.Rate(happy=outing.rating)
    batch: list[say.Position] = []
    for fix in outing.fixes():
        batch.append(say.Position(time=fix.time, lat=fix.lat, lon=fix.lon))
        if len(batch) >= (SITTING_BATCH if fix.time < outing.leaves else WALKING_BATCH):
            yield fix.time, say.Locate(positions=tuple(batch))
            batch = []
    if batch:
        yield fix.time, say.Locate(positions=tuple(batch))

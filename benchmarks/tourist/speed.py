"""Tourist City's speed: by interface, against the history's length, and against the crowd."""

import asyncio
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from math import isqrt
from pathlib import Path
from random import Random
from time import perf_counter
from typing import Any

from adsum.testing import VirtualPlatform
from adsum_agents.tourist.cli import DEVICES
from adsum_agents.tourist.datamine import DataMine
from adsum_agents.tourist.geo import shifted
from adsum_agents.tourist.gpx import read_gpx
from adsum_agents.tourist.mine import Mine
from adsum_agents.tourist.sealing import Report, seal
from adsum_agents.tourist.simulation import Simulation
from adsum_agents.tourist.tours import Planner
from adsum_agents.tourist.venues import read_venues
from adsum_agents.tourist.visits import find_visits
from adsum_agents.tourist.world import CENTRE, DAY, HOUR, World
from adsum_ontologies import tourist as say
from benchmarks.common import best, best_async, duration, header, row
from benchmarks.interfaces import Call, running, time_calls

TOWNS = (30, 300, 1000)
HISTORIES = (1, 30, 365)
HERE = say.Nearby(lat=CENTRE.lat, lon=CENTRE.lon)
TOUR = say.PlanTour(start="v01", end="v02", stops=8)


def table_of(venues: int) -> bytes:
    """A town in which venues are about 150 m apart."""
    rng, side = Random(venues), 150 * isqrt(venues)
    lines = ["id,name,category,lat,lon"]
    for n in range(1, venues + 1):
        lat, lon = shifted(CENTRE, *(side * (rng.random() - 0.5) for _ in range(2)))
        lines.append(f"v{n:02},Venue {n},{rng.choice(['cafe', 'bar', 'museum'])},{lat},{lon}")
    return "\n".join(lines).encode()


def _calls() -> Iterator[Call]:
    for size in TOWNS:
        load, mine = say.LoadVenues(file=table_of(size)), Mine({})
        mine.set_venues(read_venues(load.file))
        call = partial(Call, input=f"{size:,} venues", agent="datamine", before=[load])
        yield call("`load-venues`", action=load, function=partial(read_venues, load.file))
        yield call("`nearby`", action=HERE, function=partial(mine.outlooks, 0, CENTRE))
        tour = partial(Planner.of(mine.atlas()).tour, TOUR.start, TOUR.end, TOUR.stops)
        yield call("`plan-tour`", action=TOUR, function=tour, before=[load, TOUR])


def interfaces() -> None:
    asyncio.run(time_calls({"datamine": DataMine}, _calls()))


def trace_through(venues: list[say.Venue], points: int) -> bytes:
    """A point a second, of half-hour stays with a walk of as long between them."""
    rng, parts = Random(points), []
    for second in range(points):
        venue, walked = venues[second // HOUR % len(venues)], max(0, second % HOUR - HOUR // 2)
        lat, lon = shifted(venue, rng.gauss(walked, 10), rng.gauss(0, 10))
        time = datetime.fromtimestamp(second, UTC).isoformat()
        parts.append(f'<trkpt lat="{lat:.6f}" lon="{lon:.6f}"><time>{time}</time></trkpt>')
    return f"<gpx><trk><trkseg>{''.join(parts)}</trkseg></trk></gpx>".encode()


def _visits_in(trace: bytes, venues: list[say.Venue]) -> None:
    assert find_visits(read_gpx(trace), venues)


def traces_and_map() -> None:
    header("Venues", "GPX points", "`find_visits`", "`adsum city visits`", "Live map", text=0)
    with running() as up, up.page() as page, tempfile.TemporaryDirectory() as scratch:

        def show_map(dots: int) -> None:
            page.reload()
            page.locator(".city-map circle").nth(dots - 1).wait_for(state="attached")

        page.goto(f"{up.url}/#/page/city")
        table, gpx = Path(scratch, "venues.csv"), Path(scratch, "trace.gpx")
        for size, points in zip(TOWNS, (3600, 36_000, 360_000), strict=True):
            table.write_bytes(table_of(size))
            venues = read_venues(table)
            gpx.write_bytes(trace := trace_through(venues, points))
            up.asking("datamine", say.LoadVenues(file=table_of(size)))()
            times = (
                best(partial(_visits_in, trace, venues), 2),
                best(partial(up.run, "city", "visits", gpx, "--venues", table), 2),
                best(partial(show_map, size), 3),
            )
            row(f"{size:,}", f"{points:,}", *map(duration, times))


def store_after(days: int) -> dict[str, Any]:
    """The last day of each history is alike, so that the same venues have enough data."""
    store: dict[str, Any] = {}
    mine, venues = Mine(store, rng=Random(1)), World(1, 1).venues
    mine.set_venues(venues)
    for day in range(-days, 0):
        now = day * DAY + 22 * HOUR
        mine.advance(now)
        for n in range(1500 if day == -1 else 15):
            permit = mine.permit(f"guest {n}", venues[n % 30].id, now)
            report = Report(mine.policy.window(now), n % 7 < 4, b"", permit.token)
            mine.accept(seal(report, permit.mine_key), now)
    mine.advance(0)
    return store


async def _queries_after(days: int) -> list[float]:
    store = store_after(days)

    class Aged(DataMine):
        history = store

    async with VirtualPlatform(start=datetime.fromtimestamp(0, UTC), encode=False) as platform:
        ask = partial(platform.ask, await platform.spawn(Aged, "datamine"))
        assert (await ask(HERE)).outlooks[0].enough_data
        asked = [await best_async(partial(ask, query), 100) for query in (HERE, TOUR)]
    return [best(partial(Mine(store).outlooks, 0, CENTRE), 100), *asked]


def history() -> None:
    header("Days of history", "`Mine.outlooks`", "`nearby`", "`plan-tour`", text=0)
    for days in HISTORIES:
        row(days, *map(duration, asyncio.run(_queries_after(days))))


def day_of(tourists: int) -> float:
    """The seconds for one day, from enrolling each tourist's agent to stopping it."""
    began = perf_counter()
    asyncio.run(Simulation(World(tourists, 1), days=0, devices=DEVICES).run())
    return perf_counter() - began


def scale() -> None:
    day_of(10)  # imports and schemas
    before, large, after = map(day_of, (1000, 10_000, 1000))
    small = (before + after) / 2
    header("1,000 tourists", "10,000 tourists", "Ratio", "Goal", text=0)
    row(duration(small), duration(large), f"{large / small:.1f}", "at most 12")


TABLES = {"interfaces": interfaces, "traces": traces_and_map, "history": history, "scale": scale}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        TABLES[name]()

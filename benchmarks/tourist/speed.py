"""The time of a query against the length of the history, and of a day against the crowd."""

import asyncio
from collections.abc import Callable
from functools import partial
from random import Random
from time import process_time
from timeit import timeit

from adsum_agents.tourist.mine import Mine
from adsum_agents.tourist.sealing import Report, seal
from adsum_agents.tourist.simulation import Simulation
from adsum_agents.tourist.tours import Planner
from adsum_agents.tourist.world import CENTRE, DAY, HOUR, World

HISTORIES = (1, 30, 365)


def mine_after(days: int) -> Mine:
    """The last day of each history is alike, so that the same venues have enough data."""
    mine, venues = Mine({}, rng=Random(1)), World(1, 1).venues
    mine.set_venues(venues)
    for day in range(-days, 0):
        now = day * DAY + 22 * HOUR
        mine.advance(now)
        for n in range(1500 if day == -1 else 15):
            permit = mine.permit(f"guest {n}", venues[n % 30].id, 0, now)
            report = Report(mine.policy.window(now), n % 7 < 4, b"", permit.token)
            mine.accept(seal(report, permit.mine_key), now)
    mine.advance(0)
    return mine


def queries() -> None:
    """The best of 100 rounds, in each of which every query takes a turn."""
    calls: dict[tuple[int, str], Callable[[], object]] = {}
    for days in HISTORIES:
        mine = mine_after(days)
        calls[days, "outlooks"] = partial(mine.outlooks, 0, CENTRE)
        calls[days, "tour"] = partial(Planner.of(mine.atlas()).tour, "v01", "v02", 6)
    rounds = [{name: timeit(call, number=1) for name, call in calls.items()} for _ in range(100)]
    best = {name: min(times[name] for times in rounds) * 1000 for name in calls}
    print("| Days of history | Outlooks for 30 venues | A tour of 6 stops |\n|---|---|---|")
    for days in HISTORIES:
        print(f"| {days} | {best[days, 'outlooks']:.2f} ms | {best[days, 'tour']:.2f} ms |")


def day_of(tourists: int) -> float:
    """Seconds of CPU for one day, from enrolling each tourist's agent to stopping it."""
    began = process_time()
    asyncio.run(Simulation(World(tourists, 1), days=0).run())
    return process_time() - began


def scale() -> None:
    day_of(10)  # imports and schemas
    before, large, after = map(day_of, (1000, 10_000, 1000))
    small = (before + after) / 2
    print("\n| 1,000 tourists | 10,000 tourists | Ratio |\n|---|---|---|")
    print(f"| {small:.1f} s | {large:.1f} s | {large / small:.1f} |")


if __name__ == "__main__":
    queries()
    scale()

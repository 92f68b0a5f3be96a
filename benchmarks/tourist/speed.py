"""The time of a query against the length of the history, and of a day against the crowd."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from random import Random
from time import process_time
from timeit import timeit

from adsum_agents.tourist.device import Diary
from adsum_agents.tourist.mine import Mine
from adsum_agents.tourist.sealing import Report, seal
from adsum_agents.tourist.world import CENTRE, DAY, HOUR, World
from benchmarks.tourist.top3 import deliveries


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
    calls: dict[str, Callable[[], object]] = {}
    for days in (1, 30, 365):
        mine = mine_after(days)
        calls[f"30 outlooks after {days} days"] = partial(mine.outlooks, 0, CENTRE)
        calls[f"a 6-stop tour after {days} days"] = partial(mine.planner.tour, "v01", "v02", 6)
    rounds = [{name: timeit(call, number=1) for name, call in calls.items()} for _ in range(100)]
    for name in calls:
        print(f"{name}: {min(times[name] for times in rounds) * 1000:.2f} ms")


def day_of(tourists: int) -> None:
    began = process_time()
    world, mine = World(tourists, 1), Mine({}, rng=Random(1))
    mine.set_venues(world.venues)
    made = deliveries(next(world.days()), mine, defaultdict(Diary), 1, Counter())
    for delivery in sorted(made, key=lambda delivery: delivery.time):
        for copy in delivery.copies:
            mine.accept(copy, delivery.time)
    print(f"a day of {tourists} tourists: {process_time() - began:.2f} s")


if __name__ == "__main__":
    queries()
    for crowd in (1000, 10_000, 1000):
        day_of(crowd)

"""How often the pick is among the best 3 of 30 simulated venues, without agents.

python -m benchmarks.tourist.top3 TOWNS TOURISTS [TOURISTS ...]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import sqrt
from statistics import mean, stdev

from adsum_agents.tourist.scorecard import asking_times
from adsum_agents.tourist.shortcut import Shortcut
from adsum_agents.tourist.world import World
from benchmarks.common import header, row

DAYS = 2


def simulate(tourists: int, seed: int, days: int = DAYS) -> dict[str, float]:
    """One town. Its first day is not scored, since the stale pick needs a yesterday."""
    world = World(tourists, seed)
    town = Shortcut(world, days)
    for day in range(1, days + 1):
        for now in asking_times(world, day):
            town.live_until(now)
            town.card.judge(town.mine.outlooks(now), now)
    tally, rates, places = town.tally, town.card.rates(), len(world.venues) * (days + 1)
    return rates | {
        "cost": rates["top3_rate_without_privacy"] - rates["top3_rate"],
        "gain": rates["top3_rate"] - rates["top3_rate_stale"],
        "visits": tally["visits"] / places,
        "reports": tally["counted"] / places,
        "verdicts_right": tally["right"] / tally["verdicts"],
    }


def main(towns: int, *sizes: int) -> None:
    rates = {
        "Private": "top3_rate",
        "Without privacy": "top3_rate_without_privacy",
        "Cost of noise": "cost",
        "Unlimited": "top3_rate_unlimited",
        "Stale": "top3_rate_stale",
        "Gain over stale": "gain",
    }
    header("Tourists", "Visits", "Verdicts counted", "Right", *rates, text=0)
    with ProcessPoolExecutor() as pool:
        for tourists in sizes:
            results = list(pool.map(partial(simulate, tourists), range(1, towns + 1)))
            of = {name: [result[name] for result in results] for name in results[0]}
            row(
                f"{tourists:,}",
                *(round(mean(of[name])) for name in ("visits", "reports")),
                f"{mean(of['verdicts_right']):.0%}",
                *(f"{mean(of[n]):.3f} ± {stdev(of[n]) / sqrt(towns):.3f}" for n in rates.values()),
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

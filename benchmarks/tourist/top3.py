"""How often the pick is among the best 3 of 30 simulated venues, without agents."""

import argparse
import json
import sys
from math import sqrt
from statistics import mean, stdev

from adsum_agents.tourist.scorecard import asking_times
from adsum_agents.tourist.shortcut import Shortcut
from adsum_agents.tourist.world import World
from adsum_ontologies.tourist import Policy


def simulate(tourists: int, seed: int, days: int, policy: Policy) -> dict[str, float]:
    """One town. Its first day is not scored, since the stale pick needs a yesterday."""
    world = World(tourists, seed)
    town = Shortcut(world, days, policy)
    for day in range(1, days + 1):
        for now in asking_times(world, day):
            town.live_until(now)
            town.card.judge(town.mine.outlooks(now), now)
    tally = town.tally
    return town.card.rates() | {
        "reports_per_venue_and_day": tally["counted"] / len(world.venues) / (days + 1),
        "visits_with_a_verdict": tally["verdicts"] / tally["visits"],
        "verdicts_right": tally["right"] / tally["verdicts"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tourists", type=int, default=1800)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--towns", type=int, default=40)
    parser.add_argument("--days", type=int, default=2)
    parser.add_argument("--window-minutes", type=int, default=Policy().window_minutes)
    options = parser.parse_args()
    policy = Policy(window_minutes=options.window_minutes)
    seeds = range(options.first_seed, options.first_seed + options.towns)
    towns = []
    for seed in seeds:
        town = simulate(options.tourists, seed, options.days, policy)
        town["cost_of_privacy"] = town["top3_rate_without_privacy"] - town["top3_rate"]
        town["gain_over_stale"] = town["top3_rate"] - town["top3_rate_stale"]
        towns.append(town)
        print(json.dumps({"seed": seed} | town), file=sys.stderr)
    for name in towns[0]:
        values = [town[name] for town in towns]
        error = stdev(values) / sqrt(len(values))
        print(json.dumps({name: round(mean(values), 3), "standard_error": round(error, 3)}))


if __name__ == "__main__":
    main()

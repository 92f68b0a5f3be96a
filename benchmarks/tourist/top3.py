"""How often the pick is among the best 3 of 30 simulated venues, on the modules without agents.

Every visit takes the whole path: fixes, verdict, token, seal, courier, mine.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from math import sqrt
from random import Random
from statistics import mean, stdev
from typing import NamedTuple

from adsum_agents.tourist.device import Diary, expires, make_report, seems_happy
from adsum_agents.tourist.mine import Mine
from adsum_agents.tourist.radio import RETRY_SECONDS, couriers
from adsum_agents.tourist.scorecard import Scorecard, asking_times
from adsum_agents.tourist.visits import Watch
from adsum_agents.tourist.world import Outing, SimulatedRadio, World
from adsum_ontologies.tourist import Policy, SealedReport


class Delivery(NamedTuple):
    """A verdict on its way. Past the visitor's daily limit it has no copies."""

    time: float
    venue: str
    happy: bool
    copies: list[SealedReport]


def deliveries(
    outings: list[Outing], mine: Mine, diaries: dict[str, Diary], seed: int, tally: Counter[str]
) -> Iterator[Delivery]:
    """What the devices make of a day's outings."""
    radio = SimulatedRadio(outings, seed)
    for outing in outings:
        tally["visits"] += 1
        tourist, venue = outing.tourist, outing.venue
        entry = diaries[tourist].begin(venue.id, outing.arrives, mine.policy)
        watch = Watch(venue=venue, began=outing.arrives)
        for fix in outing.fixes():
            if visit := watch.see(fix):
                now = fix.time
                break
        else:
            visit, now = watch.finish(), watch.deadline
        happy = seems_happy(visit, entry, len(outing.purchases) - 1, outing.rating)
        if happy is None:
            continue
        tally["verdicts"] += 1
        tally["right"] += happy == outing.happy
        while not (found := couriers(radio, tourist, now)) and now < expires(visit, mine.policy):
            now += RETRY_SECONDS
        if not found:
            continue
        copies = []
        if entry.slot is not None:
            permit = mine.permit(tourist, venue.id, entry.slot, outing.arrives)
            copies = [make_report(visit, entry, happy, permit, mine.policy)] * len(found)
        yield Delivery(now, venue.id, happy, copies)


def simulate(tourists: int, seed: int, days: int, policy: Policy) -> dict[str, float]:
    """One town. Its first day is not scored, since the stale pick needs a yesterday."""
    world = World(tourists, seed)
    mine, card = Mine({}, policy, Random(seed)), Scorecard(world, policy)
    mine.set_venues(world.venues)
    mine.advance(world.start)
    diaries: dict[str, Diary] = defaultdict(Diary)
    tally: Counter[str] = Counter()
    waiting: list[Delivery] = []
    for day, outings in enumerate(islice(world.days(), days + 1)):
        waiting += deliveries(outings, mine, diaries, seed, tally)
        waiting.sort(key=lambda delivery: -delivery.time)
        for now in asking_times(world, day):
            while waiting and waiting[-1].time <= now:
                time, venue, happy, copies = waiting.pop()
                card.record(venue, happy, time)
                tally.update(mine.accept(copy, time) for copy in copies)
            mine.advance(now)
            if day:
                card.judge(mine.outlooks(now), now)
    return card.rates() | {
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

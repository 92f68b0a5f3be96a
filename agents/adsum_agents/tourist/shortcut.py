"""A simulated town on the plain modules, with no agents. It is several times quicker.

Every visit still takes the whole path: fixes, verdict, token, seal, courier, mine.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from adsum_agents.tourist.device import Diary, expires, make_report, seems_happy
from adsum_agents.tourist.mine import Mine
from adsum_agents.tourist.radio import RETRY_SECONDS, couriers
from adsum_agents.tourist.scorecard import Scorecard
from adsum_agents.tourist.visits import Watch
from adsum_agents.tourist.world import Outing, SimulatedRadio, World
from adsum_ontologies.tourist import Policy, SealedReport


class Delivery(NamedTuple):
    """A report on its way, and what is in it."""

    time: float
    visitor: str
    venue: str
    happy: bool | None
    report: SealedReport


class Shortcut:
    """A mine and a scorecard, for a day of warm-up and `days` more."""

    def __init__(self, world: World, days: int, policy: Policy | None = None) -> None:
        self.store: dict[str, Any] = {}
        self.mine = Mine(self.store, policy, Random(world.seed))
        self.mine.set_venues(world.venues)
        self.mine.advance(world.start)
        self.card = Scorecard(world, self.mine.policy)
        self.tally: Counter[str] = Counter()
        outings = [outing for day in islice(world.days(), days + 1) for outing in day]
        made = self._deliveries(outings, SimulatedRadio(outings, world.seed))
        self._waiting = sorted(made, key=lambda delivery: -delivery.time)

    def live_until(self, now: float) -> None:
        """Deliver what is due by then, and publish."""
        while self._waiting and self._waiting[-1].time <= now:
            time, visitor, venue, happy, report = self._waiting.pop()
            if happy is not None:
                self.card.record(visitor, venue, happy, time)
            self.tally[self.mine.accept(report, time)] += 1
        self.mine.advance(now)

    def _deliveries(self, outings: list[Outing], radio: SimulatedRadio) -> Iterator[Delivery]:
        policy = self.mine.policy
        diaries: dict[str, Diary] = defaultdict(Diary)
        for outing in outings:
            self.tally["visits"] += 1
            tourist, venue = outing.tourist, outing.venue
            entry = diaries[tourist].begin(venue.id, outing.arrives, policy)
            watch = Watch(venue=venue, began=outing.arrives)
            for fix in outing.fixes():
                if visit := watch.see(fix):
                    now = fix.time
                    break
            else:
                visit, now = watch.finish(), watch.deadline
            happy = seems_happy(visit, entry, len(outing.purchases) - 1, outing.rating)
            self.tally["verdicts"] += happy is not None
            self.tally["right"] += happy == outing.happy
            while not (found := couriers(radio, tourist, now)) and now < expires(visit, policy):
                now += RETRY_SECONDS
            if found:
                permit = self.mine.permit(tourist, venue.id, outing.arrives)
                report = make_report(visit, entry, happy, permit, policy)
                yield Delivery(now, tourist, venue.id, happy, report)

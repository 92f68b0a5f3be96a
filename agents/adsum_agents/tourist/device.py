"""What a visitor's device remembers between visits, and the report that it makes of one."""

from pydantic import BaseModel

from adsum_agents.tourist.satisfaction import satisfaction
from adsum_agents.tourist.sealing import Report, seal, venue_code
from adsum_agents.tourist.visits import Visit
from adsum_ontologies.tourist import Entry, Permit, Policy, SealedReport

REMEMBERED_VISITS = 50


class Diary(BaseModel):
    """The visitor's own memory. It stays on the device; withdrawing replaces it with a new one."""

    day: int | None = None
    visits_today: int = 0
    venues: list[str] = []  # one for each visit, latest first

    def begin(self, venue: str, now: float, policy: Policy) -> Entry:
        """Note that a visit begins."""
        if self.day != policy.day(now):
            self.day, self.visits_today = policy.day(now), 0
        entry = Entry(
            slot=self.visits_today if self.visits_today < policy.reports_per_day else None,
            returned=venue in self.venues,
            came_from=self.venues[0] if self.visits_today else "",
        )
        self.visits_today += 1
        self.venues = [venue, *self.venues][:REMEMBERED_VISITS]
        return entry


def seems_happy(
    visit: Visit, entry: Entry, further_purchases: int = 0, rating: bool | None = None
) -> bool | None:
    """The one bit that a visit gives, or None if there is nothing to go on."""
    chance = satisfaction(
        visit, further_purchases=further_purchases, returned=entry.returned, rating=rating
    )
    return None if chance is None else chance >= 0.5


def make_report(
    visit: Visit, entry: Entry, happy: bool, permit: Permit, policy: Policy
) -> SealedReport:
    """Seal a visit's report, with its time made as coarse as a window."""
    report = Report(policy.window(visit.ended), happy, venue_code(entry.came_from), permit.token)
    return seal(report, permit.mine_key)


def expires(visit: Visit, policy: Policy) -> float:
    """When the mine stops taking a visit's report, so that it can be dropped."""
    return policy.opens(policy.window(visit.ended) + 2)

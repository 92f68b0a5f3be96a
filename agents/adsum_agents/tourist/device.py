"""What a visitor's device remembers between visits, and the report that it makes of one."""

from pydantic import BaseModel

from adsum_agents.tourist.satisfaction import satisfaction
from adsum_agents.tourist.sealing import Report, seal, venue_code
from adsum_agents.tourist.visits import Visit
from adsum_ontologies.tourist import Entry, Permit, Policy, SealedReport

REMEMBERED_VISITS = 50
CLEAR = 0.75  # the chance of being right that a verdict needs


class Diary(BaseModel):
    """The visitor's own memory. It stays on the device; withdrawing replaces it with a new one."""

    day: int | None = None
    venues: list[str] = []  # one for each visit, latest first

    def begin(self, venue: str, now: float, policy: Policy) -> Entry:
        """Note that a visit begins."""
        today = policy.day(now)
        entry = Entry(
            returned=venue in self.venues, came_from=self.venues[0] if self.day == today else ""
        )
        self.day = today
        self.venues = [venue, *self.venues][:REMEMBERED_VISITS]
        return entry


def seems_happy(
    visit: Visit, entry: Entry, further_purchases: int = 0, rating: bool | None = None
) -> bool | None:
    """A visit's verdict, or None if it is unclear: few count in a day, so none goes on a guess."""
    chance = satisfaction(
        visit, further_purchases=further_purchases, returned=entry.returned, rating=rating
    )
    return None if chance is None or 1 - CLEAR < chance < CLEAR else chance > 0.5


def make_report(
    visit: Visit, entry: Entry, happy: bool | None, permit: Permit, policy: Policy
) -> SealedReport:
    """Seal a visit's report, with its time made as coarse as a window."""
    report = Report(policy.window(visit.ended), happy, venue_code(entry.came_from), permit.token)
    return seal(report, permit.mine_key)


def expires(visit: Visit, policy: Policy) -> float:
    """When the mine stops taking a visit's report, so that it can be dropped."""
    return policy.opens(policy.window(visit.ended) + 2)

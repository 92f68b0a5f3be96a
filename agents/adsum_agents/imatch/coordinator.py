"""From a coordinator's tables to explained results, for the command and the agent alike."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from adsum_agents.imatch import sheets
from adsum_agents.imatch.assignment import Placement, assign
from adsum_agents.imatch.methods import Goal
from adsum_miners.tables import Source

if TYPE_CHECKING:
    from adsum_agents.imatch.interests import Matcher


def place(
    people: Source,
    items: Source,
    goal: Goal | str,
    *,
    capacity: int,
    per_person: int,
    conflicts: Source | None,
    scores: Source | None = None,
    seed: int = 0,
    place_most: bool = False,
    case_sensitive: bool = False,
    **matching: Any,
) -> list[Placement]:
    """Assign the people of one table to the items of another. `matching` goes to `Matcher`."""
    who, what = (
        sheets.Sheet(source, kind, case_sensitive=case_sensitive)
        for source, kind in ((people, "person"), (items, "item"))
    )
    matcher: Matcher | None = None

    def by_text() -> Any:
        from adsum_agents.imatch.interests import Matcher

        nonlocal matcher
        matcher = Matcher(who.texts, what.texts, **matching)
        return matcher.scores()

    market = sheets.read_market(
        who,
        what,
        by_text,
        scores=scores,
        conflicts=conflicts,
        capacity=capacity,
        per_person=per_person,
    )
    rows = list(assign(market, goal, seed=seed, place_most=place_most).placements())
    if matcher is not None:
        placed = {n: (row.person, row.item) for n, row in enumerate(rows) if row.item}
        for n, because in zip(placed, matcher.explain(list(placed.values())), strict=True):
            shared = f"Shared interests: {', '.join(because)}" if because else "No shared interests"
            rows[n] = replace(rows[n], reason=f"{rows[n].reason} {shared}.")
    return rows

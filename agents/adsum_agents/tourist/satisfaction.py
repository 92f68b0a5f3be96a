"""Whether a guest seems happy, judged on the device from behaviour.

No public data links behaviour to happiness, so the weights are round guesses, in log odds.
"""

from math import exp, log

from adsum_agents.tourist.visits import Visit

STAY_WEIGHT = 3.0  # for each log unit of stay against the usual
LONGEST_THAT_COUNTS = 2.0
EARLY, EARLY_WEIGHT = 0.5, -1.5
PURCHASE_WEIGHT, MOST_PURCHASES = 1.0, 2
RETURN_WEIGHT = 0.75


def satisfaction(
    visit: Visit, *, further_purchases: int = 0, returned: bool = False, rating: bool | None = None
) -> float | None:
    """The chance that the guest was happy. The guest's own tap settles it.

    None where the length of the stay is unknown: purchases and returns only ever speak for a
    venue, so counting such visits would flatter venues with poor reception.
    """
    if rating is not None:
        return float(rating)
    usual = visit.venue.usual_minutes * 60
    if visit.doubt is None or visit.doubt >= usual:
        return None
    ratio = (visit.ended - visit.began) / usual
    stay = STAY_WEIGHT * log(min(max(ratio, EARLY), LONGEST_THAT_COUNTS))
    if ratio < EARLY:
        stay += EARLY_WEIGHT
    odds = (
        stay * (1 - visit.doubt / usual)
        + PURCHASE_WEIGHT * min(further_purchases, MOST_PURCHASES)
        + RETURN_WEIGHT * returned
    )
    return 1 / (1 + exp(-odds))

"""Synthetic sentences that teach the shipped model what headlines seldom show.

Headlines have few negations, forecasts, falling costs or pairs of figures.
"""

import random

from benchmarks.goodnews.corpora import Story

_FIRMS = ("Altrex", "Borvik", "Calmora", "Dunholm", "Elvanta", "Fyrstad")
_MEASURES = {
    1: ("sales", "revenue", "operating profit", "earnings", "orders", "margins", "demand"),
    -1: ("costs", "net loss", "debt", "operating expenses", "losses", "the deficit", "provisions"),
}
_MOVED = {
    1: ("rose", "increased", "grew", "climbed", "jumped", "widened", "doubled", "went up"),
    -1: ("fell", "decreased", "declined", "dropped", "shrank", "narrowed", "eased", "went down"),
}
_MOVE = {1: ("rise", "increase", "grow"), -1: ("fall", "decline", "decrease", "drop")}
_CHANGED = {1: ("raised", "increased", "boosted"), -1: ("cut", "reduced", "lowered", "trimmed")}
_COMPARED = {1: ("higher", "rising", "growing"), -1: ("lower", "falling", "smaller")}
_TO_DO = {
    1: (
        "make a profit",
        "report a profit",
        "improve",
        "recover",
        "beat estimates",
        "win the bid",
        "meet expectations",
        "return to profit",
    ),
    -1: (
        "make a loss",
        "report a loss",
        "lose money",
        "miss estimates",
        "default",
        "lay off staff",
    ),
}
_BETWEEN = {
    "upgrades": (0, 1),
    "raises its target price on": (0, 1),
    "downgrades": (0, -1),
    "cuts its rating on": (0, -1),
    "sues": (0, -1),
    "is sued by": (-1, 0),
    "wins an order from": (1, 0),
    "beats": (1, -1),
    "outperforms": (1, -1),
    "loses customers to": (-1, 1),
}
_FORESEES = ("expects", "anticipates", "forecasts", "projects")
_WHEN = ("", " in the quarter", " last year", " by 12%", " sharply", " in the first half")
_LABEL = {1: "positive", 0: "neutral", -1: "negative"}


def drills(rounds: int = 80) -> list[Story]:
    """The same sentences on every call. Good news denied is bad; bad news denied is mild."""
    chance = random.Random(0)
    pick = chance.choice
    stories = []
    for _ in range(rounds):
        firm, other = chance.sample(_FIRMS, 2)
        worth, way = pick((1, -1, -1)), pick((1, -1))
        what, sign = pick(_MEASURES[worth]), worth * way
        old, new = sorted(number / 10 for number in chance.sample(range(5, 900), 2))[::way]
        was, now = ("loss", "profit")[::way]
        denial = pick(("did not", "didn't", "will not", "does not"))
        for text, polarity in (
            (f"{firm} said {what} {pick(_MOVED[way])}{pick(_WHEN)}", sign),
            (f"At {firm}, {what} {pick(_MOVED[way])}{pick(_WHEN)}", sign),
            (f"{firm} {pick(_CHANGED[way])} {what}{pick(_WHEN)}", sign),
            (f"{firm} reports {pick(_COMPARED[way])} {what}", sign),
            (f"{firm} said {what} moved from {old} to {new} million", sign),
            (f"{firm} had {what} of {new} million, compared with {old} million", sign),
            (f"{firm} {pick(_FORESEES)} {what} to {pick(_MOVE[way])}", sign),
            (f"{firm} said it expects to {pick(_TO_DO[way])}", way),
            (f"{firm} posted a {now}, against a {was} a year ago", way),
            (f"{firm} said {what} {denial} {pick(_MOVE[way])}", -1 if sign > 0 else pick((0, 1))),
            (f"{firm} {denial} {pick(_TO_DO[way])}", -1 if way > 0 else pick((0, 1))),
        ):
            stories.append(Story(text, {firm: _LABEL[polarity]}, False))
        verb, (first, second) = pick(list(_BETWEEN.items()))
        labels = {firm: _LABEL[first], other: _LABEL[second]}
        stories.append(Story(f"{firm} {verb} {other}{pick(_WHEN)}", labels, False))
    return stories

"""A small invented campus, whose personal agents negotiate as soon as they start."""

from adsum import Platform
from adsum_ontologies import imatch as say

RULES = ("funded over not funded", "funded over remote")
PEOPLE: dict[str, tuple[str, tuple[say.Role, ...], tuple[say.Role, ...], tuple[str, ...]]] = {
    "student-1": ("deep learning for medical images", ("supervisor", "study-partner"), (), ()),
    "student-2": (
        "neural networks, statistics",
        ("study-partner", "internship"),
        (),
        ("evenings",),
    ),
    "student-3": ("compilers and type systems", ("supervisor", "tutor"), (), ("weekends",)),
    "student-4": ("functional programming, logic", ("study-partner",), ("tutor",), ("remote",)),
    "vision-lab": ("computer vision and radiology", (), ("supervisor",), ("funded",)),
    "learning-lab": ("deep learning theory", (), ("supervisor", "internship"), ("remote",)),
    "languages-lab": ("formal verification of compilers", (), ("supervisor",), ("funded",)),
}
"""Each one's interests, the roles sought and offered, and features."""


async def start(platform: Platform) -> str:
    """Enrol the sample with the running `imatch` agent."""
    agents = {
        owner: (await platform.ask("imatch", say.Join(owner=owner))).agent for owner in PEOPLE
    }
    for owner, (interests, seeks, offers, features) in reversed(PEOPLE.items()):
        await platform.ask(agents[owner], say.SetRules(rules=RULES))
        profile = say.SetProfile(
            interests=interests,
            seeks=seeks,
            offers=offers,
            features=features,
            contact=f"{owner}@example.org",
        )
        await platform.ask(agents[owner], profile)
    return "See a student's matches: adsum ask imatch-student-1 show"

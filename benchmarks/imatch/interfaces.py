"""Times iMatch through each interface: python -m benchmarks.imatch.interfaces [SIZE …]

The inputs are simulated from the names of the bundled topics.
"""

import asyncio
import random
import sys
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from adsum_agents.imatch.agent import IMatch
from adsum_agents.imatch.coordinator import place
from adsum_agents.imatch.interests import Matcher, Topics
from adsum_agents.imatch.preferences import Preferences
from adsum_agents.imatch.sheets import read_texts
from adsum_ontologies import imatch as say
from benchmarks.interfaces import Call, time_calls


def table(path: Path, count: int) -> bytes:
    """A sheet in which each id has five interests."""
    dice, names = random.Random(path.name), Topics.bundled().names
    rows = (f'{path.stem}{n},"{", ".join(dice.sample(names, 5))}"\n' for n in range(count))
    path.write_text("".join(["id,text\n", *rows]))
    return path.read_bytes()


def calls(folder: Path, size: int) -> Iterator[Call]:
    """Ranking and assignment, with ten people for each item."""
    people, items = table(folder / "p.csv", size), table(folder / "i.csv", size // 10)
    files = "--people", folder / "p.csv", "--items", folder / "i.csv", "--format", "jsonl"
    label = f"{size:,} × {size // 10:,}"
    yield Call(
        "`rank`, top 3 with reasons",
        label,
        "imatch",
        say.RankItems(people=people, items=items, top=3),
        lambda: list(Matcher(read_texts(people, "person"), read_texts(items, "item")).rank(3)),
        ("match", "rank", *files, "--top", 3, "--explain"),
    )
    yield Call(
        "`assign`",
        label,
        "imatch",
        say.AssignItems(people=people, items=items, capacity=10),
        lambda: place(people, items, "stable", capacity=10, per_person=1, conflicts=None),
        ("match", "assign", *files, "--capacity", 10),
    )


def members_calls() -> Iterator[Call]:
    """What a participant's page asks most."""
    rules = [f"f{n} over f{n + 1}" for n in range(19)]
    taste, dice = Preferences(rules), random.Random(0)
    adverts = [
        say.Advertise(
            id=str(n),
            name=f"[service=room [seats={n % 9}]]",
            place=say.Place(lat=dice.random() / 50, lon=dice.random() / 50),
        )
        for n in range(1000)
    ]
    near = say.Locate(query="[service=room [seats>4]]", place=adverts[0].place, within=200)
    yield Call(
        "`locate`", "1,000 adverts", "imatch", near, before=[say.Join(owner="ada"), *adverts]
    )
    setting = say.SetRules(rules=tuple(rules))
    yield Call("`set-rules`", "20 features", "imatch-ada", setting, lambda: Preferences(rules))
    yield Call("`next-question`", "20 features", "imatch-ada", say.NextQuestion(), taste.question)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sizes = list(map(int, sys.argv[1:])) or [100, 2000]
        every = (call for size in sizes for call in calls(Path(scratch), size))
        asyncio.run(time_calls({"imatch": IMatch}, chain(every, members_calls())))

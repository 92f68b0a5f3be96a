"""An agent that visits each node, mines the baskets held there, and brings home only the counts.

Start every node with this file, in a folder that holds its baskets as NODE.csv. Then:

    adsum ask travelling-miner survey min-support=0.1
    adsum ask travelling-miner report

It goes round twice. Whatever is frequent overall is frequent on some node, so the first round
collects candidates and the second counts them everywhere.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

import adsum_miners
from adsum import Action, Agent, Concept, Reason, Refuse, Refused, State, on, step
from adsum_ontologies.mining import Itemset

Key = tuple[str, ...]


class Survey(Action[None]):
    min_support: Annotated[float, Field(gt=0, le=1)]


class Findings(Concept):
    nodes: tuple[str, ...]
    itemsets: tuple[Itemset, ...]


class Report(Action[Findings]):
    """The result of the last survey, once the agent is home."""


class Trip(State):
    min_support: float = 1
    route: list[tuple[str, Literal["mine", "count", "rest"]]] = Field(default_factory=list)
    counts: list[tuple[Key, int]] = Field(default_factory=list)
    baskets: dict[str, int] = Field(default_factory=dict)
    problem: str | None = "no survey has been made"


def frequent_in(path: Path, min_support: float) -> list[Key]:
    found = adsum_miners.itemsets(adsum_miners.read_baskets(path), min_support)
    return [tuple(map(str, itemset.items)) for itemset in found]


def count_in(path: Path, itemsets: list[Key]) -> tuple[int, list[int]]:
    from adsum_miners.frequent.partition import Site

    site = Site(adsum_miners.read_baskets(path))
    return site.total, site.count(itemsets)


class TravellingMiner(Agent[Trip]):
    @on.request
    async def survey(self, action: Survey) -> None:
        if self.state.route:
            raise Refuse("I am still on my way")
        nodes = sorted(await self.ams.nodes())
        self.state = Trip(min_support=action.min_support, problem=None)
        self.state.route += [(node, "mine") for node in nodes]
        self.state.route += [(node, "count") for node in reversed(nodes)]
        self.state.route.append((self.node_name, "rest"))

    @step(when=lambda self: bool(self.state.route))
    async def travel(self) -> Callable[..., Any]:
        node, job = self.state.route[0]
        try:
            if node != self.node_name:
                await self.move(node)
                return self.travel
            if job != "rest" and (path := Path(f"{node}.csv")).exists():
                await (self.mine(path) if job == "mine" else self.count(path))
            del self.state.route[0]
        except (Refused, ValueError, OSError) as error:
            self.give_up(f"at {node}: {error}")
        return self.travel

    async def mine(self, path: Path) -> None:
        found = await self.compute(frequent_in, path, self.state.min_support)
        self.state.counts = list((dict(self.state.counts) | dict.fromkeys(found, 0)).items())

    async def count(self, path: Path) -> None:
        so_far = self.state.counts
        total, here = await self.compute(count_in, path, [items for items, _ in so_far])
        self.state.baskets[self.node_name] = total
        self.state.counts = [
            (items, n + more) for (items, n), more in zip(so_far, here, strict=True)
        ]

    @on.failure
    async def move_failed(self, reason: Reason) -> None:
        self.give_up(str(reason))

    def give_up(self, problem: str) -> None:
        """Head home with no result, since a partial one would be wrong."""
        self.state.problem = problem
        self.state.route = self.state.route[1:][-1:]

    @on.request
    async def report(self, action: Report) -> Findings:
        if problem := "I am still on my way" if self.state.route else self.state.problem:
            raise Refuse(problem)
        total = sum(self.state.baskets.values())
        ranked = sorted(self.state.counts, key=lambda pair: (-pair[1], len(pair[0]), pair[0]))
        found = (Itemset(items=items, count=n, support=n / total) for items, n in ranked)
        return Findings(
            nodes=tuple(sorted(self.state.baskets)),
            itemsets=tuple(each for each in found if each.support >= self.state.min_support),
        )

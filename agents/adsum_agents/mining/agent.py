"""The `miner` agent: each miner as an action."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from adsum import Concept, Refuse, every, on
from adsum_ontologies import mining as m

from .fdm import mine_sites
from .pages import Paged, Shelf
from .worker import Worker

AT_ONCE = 4


def _run(task: str, data: Any, options: dict[str, Any], progress: Callable[..., None]) -> Any:
    """Runs on a thread, so that importing the miners holds up no agent."""
    from . import tasks

    return getattr(tasks, task)(data, progress=progress, **tasks.given(options))


def _learn(task: str, data: Any, options: dict[str, Any]) -> Any:
    return getattr(import_module(f"{__package__}.learning"), task)(data, **options)


class Miner(Worker):
    """Finds itemsets, rules, sequences, trees, clusters and more in the data that it is sent."""

    services = ("mining",)

    @on.start
    async def clear_shelf(self) -> None:
        self._shelf = Shelf()

    @every(seconds=60)
    async def expire_pages(self) -> None:
        self._shelf.expire(self.now())

    @on.request(concurrent=AT_ONCE)
    async def itemsets(self, action: m.MineItemsets) -> m.ItemsetPage:
        data, options = self.request_of(action)
        size, explain = options.pop("page_size"), options.get("explain")
        result = await self.work(_run, "itemsets", data, options)
        extra = {"explanation": result.explain()} if explain else {}
        return await self._first_page(result, m.ItemsetPage, size, **extra)

    @on.request(concurrent=AT_ONCE)
    async def levels(self, action: m.MineLevels) -> m.LevelPage:
        return await self._mine("itemsets", action, m.LevelPage)

    @on.request(concurrent=AT_ONCE)
    async def rules(self, action: m.MineRules) -> m.RulePage:
        return await self._mine("rules", action, m.RulePage)

    @on.request(concurrent=AT_ONCE)
    async def sequences(self, action: m.MineSequences) -> m.SequencePage:
        return await self._mine("sequences", action, m.SequencePage)

    @on.request(concurrent=AT_ONCE)
    async def uncertain(self, action: m.MineUncertain) -> m.UncertainPage:
        return await self._mine("uncertain", action, m.UncertainPage)

    @on.request(concurrent=AT_ONCE)
    async def utility(self, action: m.MineUtility) -> m.UtilityPage:
        return await self._mine("utility", action, m.UtilityPage)

    @on.request(concurrent=AT_ONCE)
    async def distributed(self, action: m.MineDistributed) -> m.ItemsetPage:
        await self.agree()
        return await self._first_page(
            await mine_sites(self, action), m.ItemsetPage, action.page_size
        )

    @on.request(concurrent=AT_ONCE)
    async def next_page(self, action: m.NextPage) -> m.AnyPage:
        paged, start = self._shelf.find(action.cursor, self.now())
        page: m.AnyPage = await self.work(paged.page, start)
        return page

    @on.request(concurrent=AT_ONCE)
    async def recommend(self, action: m.RecommendItems) -> m.SuggestedItems:
        found = await self.work(_run, "recommendations", *self.request_of(action))
        return m.SuggestedItems(suggestions=found)

    @on.request(concurrent=AT_ONCE)
    async def distribution(self, action: m.FindDistribution) -> m.SupportDistribution:
        found = await self.work(_run, "distribution", *self.request_of(action))
        return m.SupportDistribution(distribution=found)

    @on.request(concurrent=AT_ONCE)
    async def tree(self, action: m.MineTree) -> m.DecisionTree:
        data, options = self.request_of(action)
        save = options.pop("save")
        grown = await self.work(_run, "tree", data, options)
        return m.DecisionTree(
            rules=grown.rules,
            accuracy=grown.accuracy,
            predictions=grown.predictions,
            ignored=grown.tree.ignored,
            saved=grown.tree.to_json() if save else None,
        )

    @on.request(concurrent=AT_ONCE)
    async def clusters(self, action: m.FindClusters) -> m.Clustering:
        return m.Clustering(**await self._learn("cluster", action))

    @on.request(concurrent=AT_ONCE)
    async def neighbours(self, action: m.FindNeighbours) -> m.Neighbours:
        return m.Neighbours(**await self._learn("neighbours", action))

    @on.request(concurrent=AT_ONCE)
    async def deviations(self, action: m.FindDeviations) -> m.Deviations:
        return m.Deviations(**await self._learn("deviations", action))

    @on.request(concurrent=AT_ONCE)
    async def classify(self, action: m.ClassifyRecords) -> m.Classification:
        return m.Classification(**await self._learn("classify", action))

    @on.request(concurrent=AT_ONCE)
    async def predict(self, action: m.PredictValues) -> m.Regression:
        return m.Regression(**await self._learn("predict", action))

    async def _learn(self, task: str, action: Concept) -> Any:
        if find_spec("sklearn") is None:
            raise Refuse('this task needs the learn extra: pip install ".[learn]"')
        return await self.work(_learn, task, *self.request_of(action))

    async def _mine[P: m.Page](self, task: str, action: Concept, kind: type[P]) -> P:
        data, options = self.request_of(action)
        size = options.pop("page_size")
        return await self._first_page(await self.work(_run, task, data, options), kind, size)

    async def _first_page[P: m.Page](
        self, result: Any, kind: type[P], size: int, **extra: Any
    ) -> P:
        paged = Paged.of(result, kind, size)
        page: P = await self.work(paged.page, **extra)
        if page.next:
            self._shelf.keep(paged, self.now())
        return page

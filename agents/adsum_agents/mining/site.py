"""The agent that holds one partition of a data set for FDM. Its baskets never leave it."""

from typing import TYPE_CHECKING, Any

from adsum import AID, Fail, Refuse, State, on
from adsum_ontologies import mining as m

from .fdm import site_service
from .worker import Worker

if TYPE_CHECKING:
    from adsum_miners.frequent.partition import Site
    from adsum_miners.running import Progress


class Holding(State):
    dataset: str | None = None
    baskets: int = 0
    version: int = 0
    peers: tuple[AID, ...] = ()


def _encode(data: Any, options: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    """The number of baskets, and the baskets as plain data for the store."""
    from .tasks import baskets_of

    baskets = baskets_of(data, options)
    labels = list(map(str, baskets.labels))
    if len(set(labels)) < len(labels):
        raise ValueError("an item is written both as a number and as text")
    offsets, codes = baskets.offsets.astype("<i8"), baskets.codes.astype("<i4")
    stored = {"format": 1, "offsets": offsets.tobytes(), "codes": codes.tobytes(), "labels": labels}
    return len(baskets), stored


def _decode(stored: dict[str, Any]) -> Site:
    import numpy as np

    from adsum_miners import Baskets
    from adsum_miners.frequent.partition import Site

    if stored["format"] != 1:
        raise ValueError(f"the partition is stored in format {stored['format']}; hold it again")
    offsets, codes = np.frombuffer(stored["offsets"], "<i8"), np.frombuffer(stored["codes"], "<i4")
    return Site(Baskets(offsets, codes, list(stored["labels"])))


def _propose(site: Site, action: m.ProposeItemsets, progress: Progress) -> m.Counts:
    kept = site.propose(action.heavy, action.least, action.total, progress=progress)
    return m.Counts(itemsets=tuple(kept), counts=tuple(kept.values()))


class MiningSite(Worker[Holding]):
    """Keeps some of a data set's baskets, and tells the miner only candidates and counts."""

    services = ("mining-site",)
    _loaded: tuple[int, Site] | None = None

    @on.request
    async def hold(self, action: m.HoldPartition) -> m.Partition:
        self._check_operator()
        data, options = self.request_of(action)
        dataset = options.pop("dataset")
        if self.state.dataset not in (None, dataset):
            raise Refuse(f"this site holds part of {self.state.dataset!r}; drop that first")
        self.state.baskets, self.store["partition"] = await self.work(_encode, data, options)
        self.state.version += 1
        if self.state.dataset is None:
            self.state.dataset = dataset
            await self.df.modify(*self.services, site_service(dataset))
            peers = await self.df.find(site_service(dataset))
            self.state.peers = tuple(peer for peer in peers if peer != self.aid)
            await self._announce(self.aid, member=True)
        return self._partition()

    @on.request
    async def drop(self, action: m.DropPartition) -> None:
        self._check_operator()
        site = action.site or self.aid
        known = {name: aid for aid in (self.aid, *self.state.peers) for name in (aid, aid.local)}
        if self.state.dataset is None or site not in known:
            raise Refuse(f"{site} is no site of this site's data set")
        site = known[site]
        self.state.peers = tuple(peer for peer in self.state.peers if peer != site)
        await self._announce(site, member=False)
        if site == self.aid:
            self.state = Holding(version=self.state.version + 1)
            del self.store["partition"]
            self._loaded = None
            await self.df.modify(*self.services)

    @on.inform
    async def note_peer(self, news: m.Membership) -> None:
        self._check_operator()
        if news.dataset == self.state.dataset:
            others = tuple(peer for peer in self.state.peers if peer != news.site)
            self.state.peers = (*others, news.site) if news.member else others

    @on.request
    async def describe(self, action: m.DescribePartition) -> m.Partition:
        if action.dataset != self.state.dataset:
            raise Refuse(f"it holds no part of {action.dataset!r}")
        return self._partition()

    @on.request
    async def candidates(self, action: m.ProposeItemsets) -> m.Counts:
        return await self.work(_propose, await self._site(action.version), action)

    @on.request
    async def count(self, action: m.CountItemsets) -> m.Counts:
        site = await self._site(action.version)
        return m.Counts(counts=tuple(await self.work(site.count, list(action.itemsets))))

    def _check_operator(self) -> None:
        if not self.sender_is_operator:
            raise Refuse("only the operator may change what a site holds", code="unauthorised")

    def _partition(self) -> m.Partition:
        return m.Partition(site=self.aid, **dict(self.state))

    async def _announce(self, site: AID, *, member: bool) -> None:
        news = m.Membership(dataset=self.state.dataset or "", site=site, member=member)
        alive = await self.df.find(site_service(news.dataset))
        for peer in set(alive) - {self.aid, site}:
            await self.inform(peer, news)

    async def _site(self, version: int) -> Site:
        if self.state.dataset is None or version != self.state.version:
            raise Fail("its baskets changed during the run")
        if self._loaded is None or self._loaded[0] != version:
            self._loaded = version, await self.work(_decode, self.store["partition"])
        return self._loaded[1]

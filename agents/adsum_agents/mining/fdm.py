"""FDM, fast distributed mining, as the agent that polls the sites sees it.

An itemset that is frequent overall is also frequent at some site, where it is called heavy, and so
are all its subsets. In each pass every site therefore extends only its own heavy itemsets and
proposes those that are frequent locally. The other sites are then asked for just those counts.
"""

import asyncio
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from adsum import AID, Action, AskError, Fail, Refuse
from adsum_ontologies import mining as m
from adsum_ontologies.management import ServiceDescription

from .worker import Worker

if TYPE_CHECKING:
    from adsum_miners import Itemsets

Key = tuple[str, ...]


def site_service(dataset: str) -> ServiceDescription:
    """How the DF lists a site of this data set."""
    return ServiceDescription(type="mining-partition", name=dataset)


async def _ask_each[R](agent: Worker, actions: Mapping[AID, Action[R]]) -> dict[AID, R]:
    """Every site's answer. The first that fails cancels the rest, and is named."""
    asks = [asyncio.create_task(agent.ask(site, action)) for site, action in actions.items()]
    try:
        return dict(zip(actions, await asyncio.gather(*asks), strict=True))
    except AskError as error:
        text = f"site {error.agent} failed, so there is no result: {error.reason}"
        raise Fail(text, code="site-failed", args=(error.agent,)) from None
    finally:
        for ask in asks:
            ask.cancel()


async def _partitions(agent: Worker, action: m.MineDistributed) -> dict[AID, m.Partition]:
    """The sites that were named; or those in the DF and any that they know of.

    A dead site has left the DF, but its peers remember it, so it cannot be missed in silence.
    """
    wanted = action.sites or await agent.df.find(site_service(action.dataset))
    if not wanted:
        raise Refuse(f"the DF lists no site of the data set {action.dataset!r}")
    found: dict[AID, m.Partition] = {}
    while wanted:
        describe = m.DescribePartition(dataset=action.dataset)
        answers = await _ask_each(agent, dict.fromkeys(wanted, describe))
        found |= {partition.site: partition for partition in answers.values()}
        peers = {peer for partition in found.values() for peer in partition.peers}
        wanted = [] if action.sites else sorted(peers - found.keys() - answers.keys())
    return {site: partition for site, partition in found.items() if partition.baskets}


def _least(total: int, action: m.MineDistributed) -> int:
    from adsum_miners.thresholds import least_count

    return least_count(total, action.min_support, action.min_count)


def _result(counts: dict[Key, int], total: int) -> Itemsets:
    from adsum_miners import Itemsets

    return Itemsets.from_counts(counts, total)


async def mine_sites(agent: Worker, action: m.MineDistributed) -> Itemsets:
    """The itemsets that are frequent over all the sites together."""
    sites = await _partitions(agent, action)
    total = sum(partition.baskets for partition in sites.values())
    least = await agent.work(_least, total, action)
    frequent: dict[Key, int] = {}
    heavy: dict[AID, tuple[Key, ...]] = dict.fromkeys(sites, ())
    length = 0
    while heavy and length != action.max_length:
        length += 1
        await agent.progress(length - 1, note=f"itemsets of {length}, at {len(heavy)} sites")
        requests = {
            site: m.ProposeItemsets(
                version=sites[site].version, heavy=own, least=least, total=total
            )
            for site, own in heavy.items()
        }
        proposals = await _ask_each(agent, requests)
        counts = await _poll(agent, sites, proposals)
        frequent |= {itemset: count for itemset, count in counts.items() if count >= least}
        heavy = {
            site: own
            for site, proposal in proposals.items()
            if (own := tuple(itemset for itemset in proposal.itemsets if itemset in frequent))
        }
    return await agent.work(_result, frequent, total)


async def _poll(
    agent: Worker, sites: Mapping[AID, m.Partition], proposals: Mapping[AID, m.Counts]
) -> Counter[Key]:
    """The overall count of each itemset proposed. No site is asked for a count that it gave."""
    counts = Counter[Key]()
    for proposal in proposals.values():
        counts.update(dict(zip(proposal.itemsets, proposal.counts, strict=True)))
    polls = {}
    for site, partition in sites.items():
        given = set(proposals[site].itemsets if site in proposals else ())
        if missing := tuple(itemset for itemset in counts if itemset not in given):
            polls[site] = m.CountItemsets(version=partition.version, itemsets=missing)
    for site, answer in (await _ask_each(agent, polls)).items():
        counts.update(dict(zip(polls[site].itemsets, answer.counts, strict=True)))
    return counts

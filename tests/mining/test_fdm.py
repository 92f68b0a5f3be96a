import random

import pytest

import adsum_miners
from adsum import Fail, Failed, Platform, Refused, on
from adsum_agents.mining import demo
from adsum_agents.mining.agent import Miner
from adsum_agents.mining.site import MiningSite
from adsum_ontologies import mining as m

PARTS = [[["a", "b"], ["a", "b", "c"]], [["a", "c"], ["b", "c"], ["a", "b", "c"]], [["d"]]]


@pytest.fixture
async def host():
    async with Platform() as platform:
        await platform.spawn(Miner, "miner")
        yield platform


async def share_out(host, parts, kinds=()):
    for number, part in enumerate(parts):
        await host.spawn(dict(kinds).get(number, MiningSite), f"site-{number}")
        await host.ask(f"site-{number}", m.HoldPartition(dataset="shops", baskets=part))


async def distributed(host, **options):
    page = await host.ask("miner", m.MineDistributed(dataset="shops", **options))
    return [(row.items, row.count, row.support) for row in page.itemsets]


def central(parts, **options):
    return list(adsum_miners.itemsets([basket for part in parts for basket in part], **options))


@pytest.mark.parametrize("seed", range(12))
async def test_the_result_equals_central_mining(host, seed):
    chance = random.Random(seed)
    parts = []
    for _ in range(chance.randint(1, 4)):
        taste = {item: chance.random() for item in chance.sample("abcdefg", 5)}
        size = chance.choice([0, 3, 10, 25])
        parts.append([[i for i in taste if chance.random() < taste[i]] for _ in range(size)])
    await share_out(host, parts)
    for options in ({"min_support": 0.28}, {"min_count": 2}, {"min_count": 1, "max_length": 2}):
        assert await distributed(host, **options) == central(parts, **options)


async def test_groceries_over_three_sites(host, data):
    lines = (data / "mining" / "groceries.csv").read_bytes().splitlines(keepends=True)
    await share_out(host, [b"".join(part) for part in (lines[:500], lines[500:6000], lines[6000:])])
    whole = adsum_miners.itemsets(adsum_miners.read_baskets(b"".join(lines)), 0.01)
    assert await distributed(host, min_support=0.01) == list(whole)


async def test_a_site_that_fails_midway_is_named(host):
    class Broken(MiningSite):
        @on.request
        async def count(self, action: m.CountItemsets) -> m.Counts:
            raise Fail("the disk is gone")

    await share_out(host, PARTS, {2: Broken})
    with pytest.raises(Failed, match=r"site site-2 failed.*the disk is gone"):
        await distributed(host, min_count=2)


@pytest.mark.parametrize("dead", [0, 2])
async def test_a_site_that_died_beforehand_is_missed_until_it_is_dropped(host, dead):
    await share_out(host, PARTS)
    await host.ams.kill(f"site-{dead}")
    with pytest.raises(Failed, match=f"site site-{dead} failed"):
        await distributed(host, min_count=2)
    rest = central(PARTS[:dead] + PARTS[dead + 1 :], min_count=2)
    assert await distributed(host, min_count=2, sites=["site-1", f"site-{2 - dead}"]) == rest
    await host.ask("site-1", m.DropPartition(site=f"site-{dead}"))
    assert await distributed(host, min_count=2) == rest


async def test_a_site_may_leave_or_change_its_baskets(host):
    await share_out(host, PARTS)
    await host.ask("site-0", m.DropPartition())
    await host.ask("site-2", m.HoldPartition(dataset="shops", baskets=PARTS[0]))
    assert await distributed(host, min_count=2) == central(PARTS[:2], min_count=2)
    with pytest.raises(Failed, match="changed during the run"):
        await host.ask("site-2", m.CountItemsets(version=1, itemsets=[["a"]]))


async def test_a_participant_cannot_change_a_site(host):
    await share_out(host, PARTS)
    guest = await host.attach("guest", operator=False)
    for action in (m.DropPartition(), m.HoldPartition(dataset="shops", baskets=[["x"]])):
        with pytest.raises(Refused, match="only the operator"):
            await guest.ask("site-0", action)


async def test_an_unknown_data_set_is_refused(host):
    with pytest.raises(Refused, match="no site of the data set 'shops'"):
        await distributed(host, min_count=2)


async def test_the_demo_opens_three_shops(host):
    assert "mine-distributed dataset=shops" in await demo.start(host)
    parts = [demo.simulated_baskets(80, seed) for seed in range(3)]
    assert await distributed(host, min_support=0.1) == central(parts, min_support=0.1)

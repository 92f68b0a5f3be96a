"""FDM and the travelling miner, on a hub and two leaves."""

import asyncio
from pathlib import Path

import pytest

import adsum_miners
from adsum import Failed, Refused
from adsum_agents.mining.agent import Miner
from adsum_agents.mining.demo import simulated_baskets
from adsum_agents.mining.site import MiningSite
from adsum_ontologies import mining as m
from examples.travelling_miner import Report, Survey, TravellingMiner
from tests.nodes.conftest import Star

PARTS = {
    "main": simulated_baskets(30, 1),
    "north": simulated_baskets(60, 2),
    "south": (("sun cream", "beer"),) * 20,
}
CENTRAL = list(adsum_miners.itemsets(sum(PARTS.values(), ()), 0.15))
CLASSES = (MiningSite, TravellingMiner)


@pytest.fixture
async def hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    star = Star(tmp_path)
    async with (
        star.hub(*CLASSES) as hub,
        star.leaf("north", *CLASSES),
        star.leaf("south", *CLASSES),
    ):
        yield hub


def rows(result):
    return [(row.items, row.count, row.support) for row in result.itemsets]


async def test_fdm(hub):
    await hub.spawn(Miner, "miner")
    for node, baskets in PARTS.items():
        await hub.ams.spawn("mining-site", f"site-{node}", node=node)
        await hub.ask(f"site-{node}", m.HoldPartition(dataset="shops", baskets=baskets))
    action = m.MineDistributed(dataset="shops", min_support=0.15)
    assert rows(await hub.ask("miner", action)) == CENTRAL
    await hub.ams.move("site-north", "south")
    assert rows(await hub.ask("miner", action)) == CENTRAL
    await hub.ams.kill("site-south")
    with pytest.raises(Failed, match="site site-south failed"):
        await hub.ask("miner", action)


async def survey(hub):
    await hub.spawn(TravellingMiner, "traveller")
    await hub.ask("traveller", Survey(min_support=0.15))
    while True:
        try:
            return await hub.ask("traveller", Report())
        except Refused as refusal:
            if "on my way" not in str(refusal):
                raise
        await asyncio.sleep(0)


def leave(node, text):
    Path(f"{node}.csv").write_text(text)


async def test_the_traveller_brings_home_the_central_result(hub):
    for node, baskets in PARTS.items():
        leave(node, "\n".join(map(",".join, baskets)))
    findings = await survey(hub)
    assert (findings.nodes, rows(findings)) == (tuple(PARTS), CENTRAL)
    assert (await hub.ams.agents())["traveller"].node == "main"


async def test_the_traveller_brings_home_no_partial_result(hub):
    leave("main", "tea,jam\n")
    leave("north", 'tea,jam\n"tea\n')
    with pytest.raises(Refused, match=r"at north: north\.csv, line 2"):
        await survey(hub)

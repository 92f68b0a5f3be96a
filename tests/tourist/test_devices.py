"""A visitor's device as a real leaf, with a participant's rights and a data folder."""

import asyncio
import struct
import time

import pytest

from adsum import Platform, Refused
from adsum_agents.tourist.datamine import DataMine
from adsum_agents.tourist.handset import Handset
from adsum_ontologies import tourist as say
from tests.tourist.test_agents import CSV, counts

VISITOR, RULE = "ticket-4711", "rooftop over cellar"
INSIDE, OUTSIDE = 44.8170123, 44.8185321


async def eventually(check):
    async with asyncio.timeout(120):
        while not (found := await check()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return found


def holding(folder, *traces):
    """The traces that are somewhere in the bytes of a folder's files."""
    data = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    return {
        trace
        for trace in traces
        if str(trace).encode() in data
        or (isinstance(trace, float) and struct.pack(">d", trace) in data)
    }


async def enrol(hub, node=None):
    mine = await hub.spawn(DataMine, "datamine")
    policy = say.Policy(day_starts=time.time() / 3600 % 24)  # no window closes during a test
    await hub.ask(mine, say.SetTerms(policy=policy))
    await hub.ask(mine, say.LoadVenues(file=CSV))
    agent = (await hub.ask(mine, say.Join(visitor=VISITOR))).agent
    if node:
        await hub.ams.move(agent, node)
    return mine, agent


def a_long_stay(phone):
    now = phone.now().timestamp()
    lats = enumerate([INSIDE] * 14 + [OUTSIDE] * 3)
    trace = (say.Position(lat=lat, lon=20.456, time=now + 300 * n) for n, lat in lats)
    return say.Locate(positions=tuple(trace))


async def reported(mine):
    async def counted():
        return counts(mine)

    return await eventually(counted)


async def monitor_of(phone, agent):
    async def arrived():
        return (await phone.ask(agent, say.ShowSituation())).monitor

    return await eventually(arrived)


async def moved(hub, agent, node):
    """The hub lets go of its copy a moment after the agent has started elsewhere."""

    async def check():
        return agent not in hub.node.cells and (await hub.ams.agents())[agent].node == node

    await eventually(check)


async def gone(hub, *agents):
    async def check():
        return not set(agents) & set(await hub.ams.agents())

    await eventually(check)


async def test_a_monitor_migrates_and_the_trace_stays_on_the_device(star):
    async with star.hub() as hub:
        async with star.leaf("phone", *DataMine.spawns, token="phone") as phone:
            mine, agent = await enrol(hub, "phone")
            await hub.ask(mine, say.Purchase(visitor=VISITOR, venue="inn"))
            monitor = await monitor_of(phone, agent)
            await moved(hub, monitor, "phone")
        # The device restarts in the middle of the visit, and finishes it offline.
        async with star.leaf("phone", *DataMine.spawns, token="phone") as phone:
            star.cut(stay_down=True)
            await phone.ask(agent, a_long_stay(phone))
            star.open.set()
            assert await reported(mine) == {"open/happy/inn": 1}
            await gone(hub, monitor)
    assert holding(star.folder, INSIDE, OUTSIDE) == set()


async def test_a_monitor_follows_to_a_device_that_joins_in_the_middle_of_a_visit(star):
    async with star.hub() as hub, star.leaf(VISITOR, token=VISITOR) as phone:
        mine, agent = await enrol(hub)
        await hub.ask(mine, say.Purchase(visitor=VISITOR, venue="inn"))
        monitor = await monitor_of(hub, agent)
        await hub.ask(agent, say.Rate(happy=False))
        await Handset(phone, VISITOR).take_part(agree=False)
        assert await monitor_of(phone, agent) == monitor
        await moved(hub, monitor, VISITOR)
        await phone.ask(agent, a_long_stay(phone))
        assert await reported(mine) == {"open/unhappy/inn": 1}


@pytest.mark.parametrize("node", [None, "phone"])
async def test_positions_that_have_crossed_the_network_are_refused_and_wiped(star, node):
    async with star.hub() as hub, star.leaf("phone", *DataMine.spawns) as _:
        mine, agent = await enrol(hub, node)
        await hub.ask(mine, say.Purchase(visitor=VISITOR, venue="inn"))
        await monitor_of(hub, agent)
        owner = await hub.attach(VISITOR, operator=False)
        for action in (a_long_stay(hub), say.ReadGpx(file=b"<gpx/>")):
            for asker in (owner, hub) if node else (owner,):
                with pytest.raises(Refused, match="adsum city device"):
                    await asker.ask(agent, action)

        async def wiped():
            return not holding(star.folder, INSIDE, OUTSIDE)

        await eventually(wiped)


async def test_an_offline_leaf_hands_its_report_to_a_neighbour(star, tmp_path_factory):
    air = tmp_path_factory.mktemp("air")
    async with star.hub() as hub, star.leaf(VISITOR, token=VISITOR) as phone:
        mine, agent = await enrol(hub)
        await Handset(phone, VISITOR, air).take_part(agree=False)
        await hub.ask(mine, say.Purchase(visitor=VISITOR, venue="inn"))
        await moved(hub, await monitor_of(phone, agent), VISITOR)
        star.cut(stay_down=True)

        async def offline():
            return not phone.online

        await eventually(offline)
        async with Platform(node="bob", join=hub) as other:
            neighbour = Handset(other, "bob", air)
            await neighbour.take_part(agree=True)
            carrying = asyncio.create_task(neighbour.be_a_courier())
            await phone.ask(agent, a_long_stay(phone))
            assert await reported(mine) == {"open/happy/inn": 1} and not phone.online
            carrying.cancel()
        star.open.set()

        async def sent_again():
            return not (await phone.ask(agent, say.ShowSituation())).unsent

        await eventually(sent_again)
        await phone.ask("datamine", say.ShowAtlas())
        assert counts(mine) == {"open/happy/inn": 1} and list(air.glob("*.report")) == []


async def test_a_device_that_comes_back_takes_up_the_visitors_present_agent(star):
    async with star.hub() as hub:
        mine, first = await enrol(hub)
        async with star.leaf(VISITOR, token=VISITOR) as phone:
            await Handset(phone, VISITOR).take_part(agree=False)
        assert (await hub.ask(mine, say.Join(visitor=VISITOR))).agent == first
        await hub.ask(mine, say.Withdraw(visitor=VISITOR))
        second = (await hub.ask(mine, say.Join(visitor=VISITOR))).agent
        async with star.leaf(VISITOR, token=VISITOR) as phone:
            handset = Handset(phone, VISITOR)
            assert await handset.take_part(agree=False) and handset.agent == second != first
            await gone(hub, first)
        await hub.ask(mine, say.Withdraw(visitor=VISITOR))
        async with star.leaf(VISITOR, token=VISITOR) as phone:
            assert not await Handset(phone, VISITOR).take_part(agree=True)
        assert not mine.store.table("agents")


async def test_a_monitor_killed_on_the_device_ends_its_visit(star):
    async with star.hub() as hub, star.leaf("phone", *DataMine.spawns, durable=False) as phone:
        mine, agent = await enrol(hub, "phone")
        await hub.ask(mine, say.Purchase(visitor=VISITOR, venue="inn"))
        await moved(hub, monitor := await monitor_of(phone, agent), "phone")
        await hub.ams.kill(monitor)

        async def over():
            await phone.ask(agent, say.Presence(inside=True))
            return not (await phone.ask(agent, say.ShowSituation())).visiting

        await eventually(over)
        assert (await hub.ask(mine, say.Join(visitor=VISITOR))).agent == agent


@pytest.mark.parametrize("asked", ["tourist", "datamine"])
async def test_withdrawal_leaves_nothing_in_any_data_folder(star, asked):
    async with star.hub() as hub, star.leaf("phone", *DataMine.spawns, token="phone") as phone:
        mine, agent = await enrol(hub, "phone")
        await phone.ask(agent, say.Prefer(rules=(RULE,)))
        await hub.ask(mine, say.Purchase(visitor=VISITOR, venue="inn"))
        await moved(hub, monitor := await monitor_of(phone, agent), "phone")
        await phone.ask(agent, say.Locate(positions=(say.Position(lat=INSIDE, lon=20.456),)))
        await phone.ask(agent, say.Rate(happy=True))
        traces = {VISITOR, "rooftop", INSIDE}
        assert holding(star.folder / "phone", *traces, "The Inn") == {*traces, "The Inn"}
        assert holding(star.folder / "hub", *traces) == {VISITOR}

        if asked == "tourist":
            await phone.ask(agent, say.Withdraw())
        else:
            await hub.ask(mine, say.Withdraw(visitor=VISITOR))
        await gone(hub, agent, monitor)

        async def erased():
            on_phone = holding(star.folder / "phone", "The Inn")
            return not on_phone and not holding(star.folder, *traces)

        await eventually(erased)
        assert counts(mine) == {} and not mine.store.table("agents")
    assert holding(star.folder, *traces) == set()

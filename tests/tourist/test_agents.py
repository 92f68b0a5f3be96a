"""The data mine, tourist agents and monitors, on one node and a virtual clock."""

import asyncio

import pytest

from adsum import Failed, Refused
from adsum_agents.tourist.datamine import DataMine
from adsum_agents.tourist.tourist import Tourist
from adsum_ontologies import tourist as say

CSV = b"""id,name,category,lat,lon
inn,The Inn,restaurant,44.817,20.456
cafe,Corner Cafe,cafe,44.819,20.459
bar,Far Bar,bar,44.9,20.5
"""
INN, AWAY = say.Position(lat=44.817, lon=20.456), say.Position(lat=44.8185, lon=20.456)
WINDOW = 3 * 3600


@pytest.fixture
async def mine(platform):
    agent = await platform.spawn(DataMine, "datamine")
    assert await platform.ask(agent, say.LoadVenues(file=CSV)) == 3
    return agent


def counts(mine):
    return {key: mine.store[key] for key in mine.store if key.startswith("open/")}


async def monitors(platform):
    await asyncio.sleep(1)
    return [name for name in await platform.ams.agents() if name.startswith("monitor-")]


async def buys(platform, visitor, venue="inn"):
    agent = (await platform.ask("datamine", say.Join(visitor=visitor))).agent
    await platform.ask("datamine", say.Purchase(visitor=visitor, venue=venue))
    await asyncio.sleep(1)
    return agent


async def stays(platform, agent, minutes):
    for position in [INN] * (minutes // 5) + [AWAY] * 3:
        await platform.ask(agent, say.Locate(positions=(position,)))
        await asyncio.sleep(300)


async def crowd(platform, venue, guests, happy):
    """Guests who tap, and whose monitors then give up waiting for positions."""
    for guest in range(guests):
        agent = await buys(platform, f"{venue}-{guest}", venue)
        await platform.ask(agent, say.Rate(happy=happy))


async def test_no_consent_means_no_monitor_and_no_discount(platform, mine):
    assert (await platform.ask(mine, say.Purchase(visitor="ada", venue="inn"))).discount == 0
    assert await monitors(platform) == []
    await platform.ask(mine, say.Join(visitor="ada"))
    assert (await platform.ask(mine, say.Purchase(visitor="ada", venue="inn"))).discount == 0.05
    assert len(await monitors(platform)) == 1


@pytest.mark.parametrize(("minutes", "verdict"), [(80, "happy"), (15, "unhappy")])
async def test_a_monitor_reports_behaviour_and_leaves(platform, mine, minutes, verdict):
    await stays(platform, await buys(platform, "ada"), minutes)
    assert counts(mine) == {f"open/{verdict}/inn": 1}
    assert await monitors(platform) == []
    assert list(platform.dead_letters) == []


async def test_further_purchases_go_to_the_same_monitor(platform, mine):
    for _ in range(3):
        agent = await buys(platform, "ada")
    assert len(await monitors(platform)) == 1
    await stays(platform, agent, 45)  # the usual stay, which alone gives no verdict
    assert counts(mine) == {"open/happy/inn": 1}


async def test_buying_elsewhere_ends_the_visit_and_a_day_has_one_verdict(platform, mine):
    for venue in ("inn", "cafe", "bar", "inn"):
        await platform.ask(await buys(platform, "ada", venue), say.Rate(happy=False))
    assert counts(mine) == {"open/unhappy/inn": 1, "open/others": 2}
    assert len(await monitors(platform)) == 1


async def test_a_silent_device_loses_its_monitor_and_gives_no_verdict(platform, mine):
    agent = await buys(platform, "ada")
    await asyncio.sleep(2 * 3600)
    assert await monitors(platform) == [] and counts(mine) == {"open/others": 1}
    with pytest.raises(Refused, match="no visit"):
        await platform.ask(agent, say.Rate(happy=True))


async def test_a_gpx_file_or_mere_presence_will_do(platform, mine):
    first, second = await buys(platform, "ada"), await buys(platform, "bob")
    points = ""
    for position in [INN] * 14 + [AWAY] * 3:
        await platform.ask(second, say.Presence(inside=position is INN))
        time = f"<time>{platform.now().isoformat()}</time>"
        points += f'<trkpt lat="{position.lat}" lon="{position.lon}">{time}</trkpt>'
        await asyncio.sleep(300)
    with pytest.raises(Refused):
        await platform.ask(first, say.ReadGpx(file=b"not a trace"))
    gpx = f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>"
    await platform.ask(first, say.ReadGpx(file=gpx.encode()))
    await platform.settle()
    assert counts(mine) == {"open/happy/inn": 2}


async def test_neighbours_relay_a_report_which_counts_once(platform, mine, monkeypatch):
    ada, near = await buys(platform, "ada"), []

    class Radio:
        retry_seconds, online = 600, False

        def has_uplink(self, device, now):
            return self.online or device != ada

        def neighbours(self, device, now):
            return near

        async def hand_over(self, neighbour, report):
            await platform.inform(neighbour, say.Deliver(report=report))

    monkeypatch.setattr(Tourist, "radio", Radio())
    await stays(platform, ada, 70)
    assert counts(mine) == {} and (await platform.ask(ada, say.ShowSituation())).unsent == 1
    near += [(await platform.ask(mine, say.Join(visitor=name))).agent for name in ("bob", "cy")]
    outcomes, accept = [], mine._mine.accept
    mine._mine.accept = lambda *given: outcomes.append(accept(*given))
    await asyncio.sleep(1200)
    assert outcomes == ["counted", "repeat"]
    Radio.online = True  # the neighbours might have dropped it
    await asyncio.sleep(600)
    assert outcomes == ["counted", "repeat", "repeat"] and counts(mine) == {"open/happy/inn": 1}
    assert (await platform.ask(ada, say.ShowSituation())).unsent == 0


async def test_answers_come_as_windows_close_and_follow_the_owners_rules(platform, mine):
    here = say.Nearby(lat=44.818, lon=20.457)
    async with platform.subscribe(mine, here) as bulletins:
        assert [o.enough_data for o in (await anext(bulletins)).outlooks] == [False, False]
        await crowd(platform, "inn", 80, happy=True)
        await crowd(platform, "cafe", 80, happy=False)
        bulletin = await asyncio.wait_for(anext(bulletins), WINDOW)
    assert bulletin.next_release == pytest.approx(bulletin.time + WINDOW, abs=31)
    inn, cafe = (await platform.query_ref(mine, here)).outlooks
    assert (inn.venue.id, cafe.venue.id) == ("inn", "cafe") and inn.score > 0.6 > cafe.score

    async def advice():
        return [o.venue.id for o in (await platform.ask(agent, here)).outlooks]

    agent = await buys(platform, "ada", "cafe")
    assert await advice() == ["inn", "cafe"]
    await platform.ask(agent, say.Prefer(rules=("Cafe over restaurant", "cafe over happy")))
    assert await advice() == ["cafe", "inn"]
    with pytest.raises(Refused):
        await platform.ask(agent, say.Prefer(rules=("quiet over busy", "busy over quiet")))
    assert (await platform.ask(mine, say.NextPlace(venue="inn")))[0].venue.id == "cafe"
    assert (await platform.ask(agent, say.NextPlace(venue="inn")))[0].venue.id == "bar"
    for planner in (mine, agent):
        tour = await platform.ask(planner, say.PlanTour(start="inn", end="bar", stops=3))
        assert [venue.id for venue in tour] == ["inn", "cafe", "bar"]
        with pytest.raises(Refused, match="no venue 'pub'"):
            await platform.ask(planner, say.NextPlace(venue="pub"))


async def test_participants_act_only_for_themselves(platform, mine):
    agent = await buys(platform, "ada")
    [monitor] = await monitors(platform)
    bob = await platform.attach("bob", operator=False)
    inn = (await platform.ask(mine, say.ShowAtlas())).venues[0]
    for to, action in [
        (mine, say.LoadVenues(file=CSV)),
        (mine, say.SetTerms(discount=1)),
        (mine, say.AppointTill(till="bob", venue="inn")),
        (mine, say.Purchase(visitor="bob", venue="inn")),
        *((mine, kind(visitor="ada")) for kind in (say.Join, say.ShowMembership, say.Withdraw)),
        *((agent, kind()) for kind in (say.ShowSituation, say.Withdraw, say.Nearby, say.Prefer)),
        (agent, say.Rate(happy=True)),
        (agent, say.Presence(inside=False)),
        (agent, say.NextPlace(venue="inn")),
        (agent, say.MoveTo(node="bob")),
        (agent, say.Knock(venue=inn, began=0)),
    ]:
        with pytest.raises(Refused) as refusal:
            await bob.ask(to, action)
        assert refusal.value.reason.code == "unauthorised", action
    assert not {agent, monitor} & set(await bob.ams.agents())
    await bob.inform(monitor, say.Dismiss())
    assert await monitors(platform) == [monitor]
    await platform.ask(mine, say.AppointTill(till="bob", venue="inn"))
    assert (await bob.ask(mine, say.Purchase(visitor="ada", venue="inn"))).discount
    with pytest.raises(Refused, match="this venue's till"):
        await bob.ask(mine, say.Purchase(visitor="ada", venue="cafe"))


async def test_the_policy_is_fixed_once_somebody_has_consented(platform, mine):
    stricter = say.Terms(policy=say.Policy(epsilon=0.5), discount=0.1)
    await platform.ask(mine, say.SetTerms(policy=stricter.policy, discount=0.1))
    assert (await platform.ask(mine, say.Join(visitor="ada"))).terms == stricter
    with pytest.raises(Refused, match="consented"):
        await platform.ask(mine, say.SetTerms(policy=say.Policy(epsilon=5)))
    await platform.ask(mine, say.SetTerms(discount=0.2))
    assert (await platform.ask(mine, say.Purchase(visitor="ada", venue="inn"))).discount == 0.2


async def test_withdrawing_does_not_renew_the_days_reports(platform, mine):
    for venues in (("inn", "cafe"), ("bar", "cafe")):
        for venue in venues:
            agent = await buys(platform, "ada", venue)
            await platform.ask(agent, say.Rate(happy=True))
        await platform.ask(mine, say.Withdraw(visitor="ada"))
        assert await monitors(platform) == [] and agent not in await platform.ams.agents()
    assert counts(mine) == {"open/happy/inn": 1, "open/others": 1}


async def test_a_killed_agent_is_replaced(platform, mine):
    agent = await buys(platform, "ada")
    await platform.ams.kill(*await monitors(platform))
    await buys(platform, "ada")
    assert len(await monitors(platform)) == 1
    await platform.ams.kill(agent)
    assert await buys(platform, "ada") != agent


async def test_a_monitor_gives_up_on_a_device_that_is_away(platform, mine):
    agent = (await platform.ask(mine, say.Join(visitor="ada"))).agent
    await platform.ams.suspend(agent)
    await buys(platform, "ada")
    await asyncio.sleep(3600)
    assert await monitors(platform) == []
    await platform.ams.resume(agent)
    assert (await platform.ask(agent, say.ShowSituation())).visiting is None


async def test_a_till_need_not_name_its_venue(platform, mine):
    agent = (await platform.ask(mine, say.Join(visitor="ada"))).agent
    till = await platform.attach("till", operator=False)
    with pytest.raises(Refused, match="this venue's till"):
        await till.ask(mine, say.Purchase(visitor="ada"))
    with pytest.raises(Refused, match="name the venue"):
        await platform.ask(mine, say.Purchase(visitor="ada"))
    with pytest.raises(Refused, match="did you mean 'cafe'"):
        await platform.ask(mine, say.AppointTill(till="till", venue="corner cafe"))
    await platform.ask(mine, say.AppointTill(till="till", venue="cafe"))
    await till.ask(mine, say.Purchase(visitor="ada"))
    await asyncio.sleep(1)
    assert (await platform.ask(agent, say.ShowSituation())).visiting.id == "cafe"


async def test_a_trace_of_another_time_is_refused(platform, mine):
    agent = await buys(platform, "ada")
    old = b'<gpx><wpt lat="1" lon="2"><time>2024-05-01T12:00:00Z</time></wpt></gpx>'
    with pytest.raises(Refused, match="ends at 2024-05-01 12:00 UTC, before this visit"):
        await platform.ask(agent, say.ReadGpx(file=old))
    in_milliseconds = INN.model_copy(update={"time": platform.now().timestamp() * 1000})
    with pytest.raises(Refused, match="a day ahead"):
        await platform.ask(agent, say.Locate(positions=(in_milliseconds,)))


async def test_a_turn_that_is_repeated_spawns_no_second_agent(platform, mine, monkeypatch):
    """An agent that nobody knows of would keep its owner's name after a withdrawal."""
    with monkeypatch.context() as patch, platform.raises(ZeroDivisionError):
        spawn = mine.spawn

        async def spawn_and_crash(*given, **named):
            await spawn(*given, **named)
            raise ZeroDivisionError

        patch.setattr(mine, "spawn", spawn_and_crash)
        with pytest.raises(Failed):
            await platform.ask(mine, say.Join(visitor="ada"))
    agent = (await platform.ask(mine, say.Join(visitor="ada"))).agent
    assert [name for name in await platform.ams.agents() if name.startswith("tourist-")] == [agent]

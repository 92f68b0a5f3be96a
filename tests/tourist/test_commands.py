"""`adsum city`, the demo, and each action in SL."""

import asyncio
import json

import pytest
from typer.testing import CliRunner

from adsum import Message, Platform
from adsum_agents.tourist import demo, live
from adsum_agents.tourist.cli import app
from adsum_agents.tourist.datamine import DataMine
from adsum_agents.tourist.replay import read_trips
from adsum_agents.tourist.simulation import Simulation
from adsum_agents.tourist.venues import read_venues
from adsum_agents.tourist.world import World
from adsum_ontologies import tourist as say
from tests.tourist.test_agents import CSV
from tests.tourist.test_devices import eventually

RATES = {"top3_rate", "top3_rate_without_privacy", "top3_rate_stale"}


def city(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_seed_gives_the_same_figures():
    first, again = (json.loads(city("simulate", "--tourists", 40, "--json")) for _ in range(2))
    assert first == again and first.keys() > RATES and first["simulated"]
    assert first["devices"] == 10 and first["migrations"] >= 25
    assert first["visits"] >= 100 and first["verdicts"] > 0.4 * first["visits"]


def test_migrating_changes_no_verdict():
    def run(devices):
        shown = []
        figures = asyncio.run(Simulation(World(25, 2), 0, show=shown.append, devices=devices).run())
        return figures, shown

    (near, published), (far, published_too) = run(0), run(25)
    assert near["migrations"] == 0 and far["migrations"] == far["visits"]
    assert near["verdicts"] == far["verdicts"] > 0 and published == published_too


def test_a_crowd_gives_the_mine_enough_data():
    shown = []
    asyncio.run(Simulation(World(150, 1, venues=2), days=0, show=shown.append).run())
    assert all(outlook.enough_data for outlook in shown[-1].outlooks) and shown[-1].simulated


def test_real_visits_are_replayed(data, tmp_path):
    lines = (data / "tourist/flickr/traj-Osak.csv").read_text().splitlines()
    (tmp_path / "traj-Osak.csv").write_text("\n".join(lines[:121]))
    (tmp_path / "poi-Osak.csv").write_bytes((data / "tourist/flickr/poi-Osak.csv").read_bytes())
    figures = json.loads(city("replay", tmp_path, "--city", "osaka", "--json"))
    assert figures.keys() > RATES and (figures["visits"], figures["venues"]) == (120, 27)
    with pytest.raises(ValueError, match="it has Osak"):
        city("replay", tmp_path, "--city", "Paris")


def test_an_operators_own_visits_and_a_trace(tmp_path):
    venues, visits, trace = tmp_path / "venues.csv", tmp_path / "visits.csv", tmp_path / "a.gpx"
    venues.write_bytes(CSV)
    visits.write_text("Visitor;Venue;Time\na;inn;2024-05-01 12:00\na;cafe;2024-05-01 15:00\n")
    assert "1 tourists made 2 visits" in city("replay", visits, "--venues", venues)
    visits.write_text("visitor,venue,time\na,pub,1714564800\n")
    with pytest.raises(ValueError, match="line 2: 'pub'"):
        city("replay", visits, "--venues", venues)
    point = '<trkpt lat="44.817" lon="20.456"><time>2024-05-01T12:{:02}:00Z</time></trkpt>'
    trace.write_text(
        f"<gpx><trk><trkseg>{''.join(map(point.format, range(31)))}</trkseg></trk></gpx>"
    )
    found = city("visits", trace, "--venues", venues, "--format", "csv")
    assert found.splitlines()[1] == "The Inn,2024-05-01T12:00:00+00:00,30"


@pytest.mark.parametrize(
    "rows",
    [
        "ada,inn,2024-05-21 12:00\nAda,Corner CAFE,2024-05-21T14:00+02:00",
        "ada,inn,2024-05-21 23:00\nada,cafe,2024-05-22 01:00",
        "ada,inn,45433.5\nada,cafe,45433.58333333",
        "ada,inn,1716292800\nada,cafe,1716300000",
        "ada,inn,1716292800000\nada,cafe,1716300000000",
    ],
)
def test_forms_of_one_trip(rows, tmp_path):
    (tmp_path / "visits.csv").write_text(f"Our visits, May\n\nvisitor,venue,time\n{rows}\n")
    inn, cafe, _ = venues = read_venues(CSV)
    assert read_trips(tmp_path / "visits.csv", venues) == [[(15 * 3600, inn), (17 * 3600, cafe)]]


async def test_the_live_map_is_fed(platform):
    await platform.spawn(live.Screen, "datamine")
    async with platform.subscribe("datamine", say.Nearby()) as bulletins:
        for time in (1, 2):
            await platform.inform("datamine", say.Bulletin(outlooks=(), time=time, next_release=3))
            assert (await anext(bulletins)).time == time


async def test_the_demo_sends_a_monitor_to_a_leaf(monkeypatch):
    monkeypatch.setattr(demo, "TOURISTS", 20)
    async with Platform() as platform:
        await platform.spawn(DataMine, "datamine")
        await demo.start(platform)

        async def moved():
            agents = (await platform.ams.agents()).values()
            return any(a.name.startswith("monitor-") and a.node == demo.PHONE for a in agents)

        await eventually(moved)
        bulletin = await platform.ask("datamine", say.Nearby())
        assert bulletin.simulated and len(bulletin.outlooks) == 30


async def test_each_action_in_sl(platform):
    await platform.spawn(DataMine, "datamine")

    async def sl(agent, action):
        content = f"((action (agent-identifier :name {agent}) ({action})))"
        await platform.send(Message("request", receiver=agent, content=content, language="fipa-sl"))
        while (reply := await platform.receive()).performative == "agree":
            pass
        assert reply.performative == "inform", (action, reply.content)
        await asyncio.sleep(1)
        return str(reply.content)

    def file(data):
        return '"' + data.decode().replace('"', "'") + '"'

    point = b'<trkpt lat="1" lon="2"><time>2030-01-01T00:10:00Z</time></trkpt>'
    gpx = b"<gpx><trk><trkseg>%s</trkseg></trk></gpx>" % point
    await sl("datamine", f"load-venues :file {file(CSV)}")
    await sl("datamine", "set-terms :discount 0.25 :policy (policy :epsilon 0.5)")
    await sl("datamine", "appoint-till :till till-1 :venue inn")
    assert ":epsilon 0.5" in await sl("datamine", "join :visitor ada")
    agent = (await platform.ask("datamine", say.ShowMembership(visitor="ada"))).agent
    assert agent in await sl("datamine", "show-membership :visitor ada")
    await sl(agent, "move-to :node main")
    assert ":discount 0.25" in await sl("datamine", "purchase :visitor ada :venue inn")
    await sl("datamine", f"deliver :report (sealed-report :box {file(b'junk')})")
    await sl(agent, "locate :positions (sequence (position :lat 44.817 :lon 20.456))")
    await sl(agent, f"read-gpx :file {file(gpx)}")
    await sl(agent, "presence :inside true")
    await sl(agent, "rate :happy true")
    await sl(agent, 'prefer :rules (sequence "quiet over busy")')
    assert ":rating true" in await sl(agent, "show-situation")
    assert "Far Bar" in await sl("datamine", "show-atlas")
    for asked in ("datamine", agent):
        assert "Far Bar" not in await sl(asked, "nearby :lat 44.817 :lon 20.456")
        assert "Corner Cafe" in await sl(asked, "next-place :venue inn :top 1")
        assert "Corner Cafe" in await sl(asked, "plan-tour :start inn :end bar :stops 3")
    await sl("datamine", "withdraw :visitor ada")
    assert agent not in await platform.ams.agents()

import asyncio
import random

import pytest

from adsum import Action, Agent, Failed, Message, Platform, Refused, SpawnError, on
from adsum.web import Server
from adsum_ontologies import control
from tests.kernel.cast import Add, Counter, Greet, Greeter, Listener, Note, Seen
from tests.kernel.test_messaging import Narrow
from tests.kernel.test_protocols import Bidder, Job


class Echo(Action[bytes]):
    data: bytes


class Mirror(Agent):
    @on.request
    async def echo(self, action: Echo) -> bytes:
        return action.data


async def test_a_leafs_agents_are_part_of_the_platform(star):
    async with star.hub() as hub, star.leaf("a") as a, star.leaf("b") as b:
        await a.spawn(Greeter)
        await a.spawn(Bidder, price=2)
        for asker in (hub, a, b):
            assert await asker.df.find("greeting") == ["greeter@shop"]
            assert (await asker.ask("greeter@shop", Greet(name="Ada"))).text == "Hello, Ada"
            async with asker.call_for_proposals(["bidder"], Job(size=2)) as bids:
                assert await bids[0].accept() == "2 for 4"
        assert (await b.ams.agents())["greeter"].node == "a"
        assert {n.name: n.agents for n in (await b.ams.nodes()).values()}["a"] == 2
        assert (await b.ams.describe("greeter")).doc == "Says hello."
        with pytest.raises(Failed, match="did you mean 'greeter'"):
            await b.ask("greter", Greet(name="Ada"))
        for node in (hub, b):
            with pytest.raises(SpawnError, match="taken"):
                await node.spawn(Greeter, "greeter")
        async with hub.df.watch("greeting") as changes:
            await anext(changes)
            await b.ams.kill("greeter")
            assert (await anext(changes))[0].services == ()


async def test_content_larger_than_a_frame_travels_in_chunks(star):
    async with star.hub() as hub, star.leaf("a") as leaf:
        await leaf.spawn(Mirror)
        data = random.Random(1).randbytes(3_500_000)
        assert await hub.ask("mirror", Echo(data=data)) == data


async def test_a_link_that_keeps_dropping_loses_and_repeats_nothing(star):
    async with star.hub() as hub, star.leaf("a") as a, star.leaf("b") as b:
        await hub.spawn(Listener, "near")
        await b.spawn(Listener, "far")
        chance = random.Random(2)
        for n in range(300):
            await a.inform("near", Note(n=n))
            await a.inform("far", Note(n=n))
            await asyncio.sleep(0)
            if chance.random() < 0.01:
                star.cut()
            if n % 100 == 0:
                await a.ask("far", Seen())
        for name in ("near", "far"):
            assert await a.ask(name, Seen()) == tuple(range(300))


async def test_one_full_mailbox_stalls_no_other(star):
    async with star.hub() as hub, star.leaf("a") as leaf:
        narrow = await leaf.spawn(Narrow)
        await leaf.spawn(Greeter)
        await hub.ams.suspend("narrow")
        with pytest.raises(Failed, match="stayed full"):
            for sent in range(1000):
                await hub.inform("narrow", Note(n=sent), timeout=0.2)
        assert await hub.ask("greeter", Greet(name="a"))
        await hub.ams.resume("narrow")
        await hub.ask("narrow", Seen())
        assert narrow.heard == list(range(sent))


async def test_mail_is_kept_for_a_leaf_that_is_away_even_across_a_restart(star):
    async with star.hub() as hub:
        async with star.leaf("a") as leaf:
            await leaf.spawn(Counter)
            await leaf.spawn(Listener)
        await hub.inform("counter", Note(n=1))
        await hub.inform("listener", Note(n=1))
    async with star.hub() as hub:
        await hub.inform("counter", Note(n=2))
        info = (await hub.ams.agents())["counter"]
        assert (info.state, info.mailbox) == ("away", 2)
        async with star.leaf("a", Counter) as leaf:
            await leaf.spawn(Listener)
            assert await hub.ask("counter", Seen()) == (1, 2)
            assert await hub.ask("listener", Seen()) == (1,)


async def test_a_leaf_holds_its_mail_while_the_hub_is_down(star):
    async with star.hub() as hub, star.leaf("a"):
        await hub.spawn(Counter)
    async with star.leaf("a") as leaf:
        assert leaf.aid.platform == "shop"
        await leaf.inform("counter", Note(n=1))
    async with star.leaf("a") as leaf:
        await leaf.spawn(Greeter)
        await leaf.inform("counter", Note(n=2))
        async with star.hub(Counter) as hub:
            assert await leaf.ask("counter", Seen()) == (1, 2)
            assert await hub.ask("greeter", Greet(name="a"))


async def test_the_hub_passes_on_mail_whose_sender_has_gone_away(star):
    async with star.hub(), star.leaf("b") as b:
        await b.spawn(Listener, "x")
    async with star.hub():
        async with star.leaf("a") as a:
            await a.inform("x", Note(n=1))
            await a.df.find()
        async with star.leaf("b") as b:
            await b.spawn(Listener, "x")
            assert await b.ask("x", Seen()) == (1,)


async def test_the_agents_of_a_lost_leaf_leave_the_df_once_and_come_back(star, monkeypatch):
    async with star.hub() as hub, star.leaf("a") as leaf:
        greeter = await leaf.spawn(Greeter)
        await greeter.df.modify("greeting", "waving")
        monkeypatch.setattr("adsum.transport.hub.LEASE", 0.05)
        async with hub.df.watch("greeting") as changes:
            await anext(changes)
            star.cut(stay_down=True)
            assert (await anext(changes))[0].services == ()
            monkeypatch.undo()
            star.open.set()
            assert len((await anext(changes))[0].services) == 2


async def test_a_subscription_misses_nothing_over_a_dropped_link(star):
    async with star.hub() as hub, star.leaf("a") as leaf:
        await hub.spawn(Counter)
        async with leaf.subscribe("counter", Add()) as totals:
            star.cut(stay_down=True)
            for _ in range(3):
                await hub.ask("counter", Add())
                await hub.settle()
            star.open.set()
            assert [await anext(totals) for _ in range(4)] == [0, 1, 2, 3]


async def test_a_participants_leaf_has_only_a_participants_rights(star):
    async with star.hub() as hub:
        hub.reserved = {"ada"}.__contains__
        await hub.spawn(Greeter)
        with pytest.raises(OSError, match="token is for the node 'phone'"):
            async with star.leaf("other", token="phone"):
                pass
        async with star.leaf("phone", token="phone") as phone:
            with pytest.raises(Refused, match="operator"):
                await phone.ask("ams", control.Kill(agent="greeter"))
            with pytest.raises(SpawnError, match="taken"):
                await phone.spawn(Listener, "ada")
            await phone.send(Message("inform", sender="ams", receiver="platform", content="x"))
            assert (await hub.receive()).sender == "platform:phone@shop"


async def test_every_node_can_be_launched_with_the_same_agents(star):
    async with star.hub() as hub, star.leaf("a") as leaf:
        for node in (hub, leaf):
            await node.launch({"greeter": Greeter})
        assert (await hub.ams.agents())["greeter"].node == "main"
        await hub.ams.move("greeter", "a")


async def test_a_node_name_is_used_once(star):
    async with star.hub(), star.leaf("a"):
        with pytest.raises(OSError, match="running already"):
            async with star.leaf("a", durable=False):
                pass


async def test_joining_needs_a_hub_and_never_sends_a_token_in_the_clear(unused_tcp_port):
    for url, error in (
        (f"http://127.0.0.1:{unused_tcp_port}", "cannot join"),
        ("http://hub.invalid", "use https"),
    ):
        with pytest.raises((OSError, ValueError), match=error):
            async with Platform(node="a", join=url, token="t"):
                pass


async def test_a_subscriber_hears_that_a_publisher_has_forgotten_it(star, monkeypatch):
    monkeypatch.setattr("adsum.transport.courier._PROBE_EVERY", 1)

    class Quiet(Agent):
        @on.subscribe
        async def watch(self, query: Add):
            yield 1
            await asyncio.Event().wait()

    async with star.hub() as hub, star.leaf("a") as leaf:
        await leaf.spawn(Quiet)
        async with hub.subscribe("quiet", Add()) as updates:
            assert await anext(updates) == 1
            for job in leaf.node.cells["quiet"].jobs.running:  # as a crash of its node would
                job.task.cancel()
            with pytest.raises(Failed, match="updates are missing"):
                await anext(updates)


async def test_an_agent_that_is_killed_while_its_leaf_is_away_stays_dead(star):
    async with star.hub() as hub:
        async with star.leaf("a") as leaf:
            await hub.ask((await leaf.spawn(Counter)).name, Add())
        while (await hub.ams.nodes())["a"].online:
            pass
        await hub.ams.kill("counter")
        async with star.leaf("a") as leaf:
            await leaf.spawn(Counter, "counter")
            assert await hub.ask("counter", Add()) == 1


async def test_revoking_a_token_forgets_its_empty_leaf(tmp_path):
    async with Platform(data=tmp_path) as hub:
        server = await hub.use(Server(hub))
        async with Platform(
            node="phone-of-x", join=server.url, token=server.tokens.issue("phone-of-x")
        ):
            server.tokens.revoke("phone-of-x")
            while "phone-of-x" in await hub.ams.nodes():
                pass
    assert b"phone-of-x" not in (tmp_path / "platform.db").read_bytes()


async def test_a_participants_empty_leaf_is_forgotten_when_it_has_gone(star, monkeypatch):
    async with star.hub() as hub:
        for name in ("busy", "idle"):
            async with star.leaf(name, token=name) as leaf:
                if name == "busy":
                    await leaf.spawn(Counter)
                monkeypatch.setattr("adsum.transport.hub.LEASE", 0.05)
            while (node := (await hub.ams.nodes()).get(name)) and (node.online or name == "idle"):
                pass
            monkeypatch.undo()
        assert sorted(await hub.ams.nodes()) == ["busy", "main"]


async def test_a_durable_agent_that_ended_while_its_leaf_was_away_is_forgotten(star):
    async with star.hub() as hub:
        async with star.leaf("a") as leaf:
            await leaf.spawn(Counter)
            await leaf.settle()
            star.cut(stay_down=True)
            while leaf.online:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            leaf.node.supervisor.end(leaf.node.cells["counter"], "quit")
        star.open.set()
        async with star.leaf("a"):
            assert "counter" not in await hub.ams.agents()


async def test_a_participants_leaf_gets_no_hint_at_anothers_names(star):
    async with (
        star.hub() as hub,
        star.leaf("ada", token="ada") as ada,
        star.leaf("bo", token="bo") as bo,
        star.leaf("shop"),
    ):
        await ada.spawn(Greeter, "ada-diary")
        with pytest.raises(Failed) as failure:
            await bo.ask("ada-dairy", Greet(name="a"))
        assert "diary" not in str(failure.value)
        assert (await hub.ams.nodes())["ada"].owner == "participant"
        assert sorted(await bo.ams.nodes()) == ["bo", "main", "shop"]

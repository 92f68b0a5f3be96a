"""What senders hear of mail that was in the mailbox of a stateless agent on another node."""

import asyncio
from contextlib import ExitStack

import pytest

from adsum import Platform
from adsum.web import Server
from tests.nodes import sieves
from tests.nodes.nats import Servers
from tests.nodes.sieves import Grain, Passed, Sieve
from tests.running import Running

HANDLED, WAITING = range(5), range(100, 160)


async def pour(sender):
    """Returns when the sieve has handled some grains, and is stuck on the first of the others."""
    for n in HANDLED:
        await sender.inform("sieve", Grain(n=n))
    assert await sender.ask("sieve", Passed()) == len(HANDLED)
    for n in WAITING:
        await sender.inform("sieve", Grain(n=n, sticks=True))
    await sender.node.network.courier.delivered([channel := sender.node.router.routes["sieve"]])
    while len(channel._unhandled) > len(WAITING):  # noqa: ASYNC110
        await asyncio.sleep(0.01)


async def returned(sender, count):
    notices = [await sender.receive(timeout=60) for _ in range(count)]
    assert {notice.performative for notice in notices} == {"failure"}
    return {notice.content.code for notice in notices}


@pytest.mark.parametrize("afterwards", ["restarts", "stays down", "has a stand-in"])
@pytest.mark.parametrize("link", ["leaf", "nats"])
async def test_senders_are_told_of_a_mailbox_that_a_crash_took(tmp_path, link, afterwards):
    with ExitStack() as stack:
        nats = stack.enter_context(Servers(tmp_path)).url if link == "nats" else None
        async with Platform(nats=nats) as home:
            server = await home.use(Server(home, token=(token := "t" * 32)))
            way = ("--nats", nats) if nats else ("--join", server.url)
            env = {"ADSUM_LEASE": "6", "ADSUM_TOKEN": token}
            far = Running(
                tmp_path / "far", sieves.__file__, "--no-bundled", "--node=x", *way, env=env
            )
            await asyncio.to_thread(far.start)
            stack.callback(far.kill)
            if afterwards == "has a stand-in":
                await home.launch({"sieve": Sieve})
            await pour(home)
            await asyncio.to_thread(far.kill)
            if afterwards == "restarts":
                await asyncio.to_thread(far.start)
            elif link == "leaf":
                while (await home.ams.nodes())["x"].online:
                    pass
                await home.ams.kill("sieve")
            assert await returned(home, len(WAITING)) == {"node-lost"}
            assert [letter.message.content.n for letter in home.dead_letters] == list(WAITING)
            if afterwards == "restarts":
                assert await home.ask("sieve", Passed()) == 0


@pytest.mark.parametrize("end", ["kill", "shutdown"])
async def test_an_orderly_end_returns_mail_once(star, end):
    async with star.hub() as hub:
        async with star.leaf("a") as a:
            await a.spawn(Sieve)
            await hub.ams.suspend("sieve")
            for n in WAITING:
                await hub.inform("sieve", Grain(n=n, sticks=True))
            await hub.node.network.courier.delivered([hub.node.router.routes["sieve"]])
            if end == "kill":
                await hub.ams.kill("sieve")
        if end == "shutdown":
            while (await hub.ams.nodes())["a"].online:
                pass
            await hub.ams.kill("sieve")
        assert await returned(hub, len(WAITING)) == {"agent-ended"}
        await hub.settle()
        assert not hub.dead_letters


async def test_handled_mail_is_let_go(star):
    async with star.hub() as hub, star.leaf("a") as a:
        sieve = await a.spawn(Sieve)
        await pour(hub)
        channel = hub.node.router.routes["sieve"]
        assert len(channel._unhandled) == len(WAITING)
        sieve.unstuck.set()
        while channel._unhandled:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        assert not hub.dead_letters


async def test_mail_that_moves_with_its_agent_is_not_reported_lost(star):
    async with star.hub(Sieve) as hub, star.leaf("a") as a, star.leaf("b", Sieve) as b:
        sieve = await a.spawn(Sieve)
        await pour(hub)
        moving = asyncio.ensure_future(hub.ams.move("sieve", "b"))
        while a.node.cells["sieve"].running:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        sieve.unstuck.set()
        await moving
        await hub.inform("sieve", Grain(n=0))
        await hub.node.network.courier.delivered([hub.node.router.routes["sieve"]])
        b.node.cells["sieve"].agent.unstuck.set()
        assert await hub.ask("sieve", Passed()) == len(WAITING)
        assert not hub.dead_letters

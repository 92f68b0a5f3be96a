"""The sniffer across nodes."""

import asyncio

import aiohttp
import pytest

from adsum import Platform, Refused
from adsum.services.sniffer import Sniff
from adsum.web import Server
from tests.dashboard.agents import Order, Pay, Till, Workshop
from tests.dashboard.test_sniffing import record, take
from tests.nodes.nats import Servers
from tests.running import Running

SAFE = """
from typing import Annotated
from adsum import Action, Agent, Private, on

class Stow(Action[None]):
    shelf: int
    combination: Annotated[str, Private]

class Safe(Agent):
    @on.request
    async def stow(self, action: Stow) -> None:
        pass
"""


async def sees_each_message_once(here, there, http):
    await there.launch({"far-workshop": Workshop, "far-till": Till})
    await there.ask("far-till", Pay(amount=1))
    sniffer = await http.get("/api/sniff?agent=far-*&recent=10")
    assert [line["node"] for line in await take(sniffer, 2)] == [there.node.name] * 2
    await here.ask("far-workshop", Order(item="desk"))
    await there.ask("far-till", Pay(amount=2))
    lines = await take(sniffer, 6)
    assert len({line["id"] for line in lines}) == 6
    assert {line["receiver"] for line in lines if line["act"] == "request"} == {
        "far-workshop",
        "till",
        "far-till",
    }


async def test_an_operators_leaf(server, http):
    async with Platform(node="attic", join=server.url, token=server.tokens.operator_token) as leaf:
        await sees_each_message_once(server.platform, leaf, http)


async def test_a_cluster(tmp_path):
    with Servers(tmp_path) as nats:
        async with Platform(node="a", nats=nats.url) as a, Platform(node="b", nats=nats.url) as b:
            await a.spawn(Till, "till")
            server = await a.use(Server(a))
            hub = await b.use(Server(b))
            headers = {"Authorization": f"Bearer {server.tokens.operator_token}"}
            async with aiohttp.ClientSession(server.url, headers=headers) as http:
                await sees_each_message_once(a, b, http)
                token = hub.tokens.operator_token
                async with Platform(node="attic", join=hub.url, token=token) as leaf:
                    await leaf.spawn(Till, "purse")
                    sniffer = await http.get("/api/sniff?agent=purse&recent=10")
                    while not leaf.node.router.traffic.wanted:  # noqa: ASYNC110
                        await asyncio.sleep(0.01)
                    await leaf.ask("purse", Pay(amount=1))
                    assert (await take(sniffer, 1))[0]["node"] == "attic"


async def test_a_participants_leaf_keeps_its_mail_to_itself(server, http):
    async with Platform(node="ada", join=server.url, token=server.tokens.issue("ada")) as leaf:
        await leaf.spawn(Till, "purse")
        sniffer = await http.get("/api/sniff?agent=purse&recent=10")
        await leaf.ask("purse", Pay(amount=1))
        with pytest.raises(Refused, match="only its own nodes"):
            await anext(server.platform.subscribe("node:ada", Sniff()))
        assert not leaf.node.router.traffic.wanted
        record(server.platform, "the end", to="purse")
        assert (await take(sniffer, 1))[0]["content"] == "the end"


async def test_private_fields_of_a_class_that_only_a_leaf_has(server, http, tmp_path):
    (tmp_path / "safe.py").write_text(SAFE)
    arguments = ("--node", "vault", "--join", server.url, tmp_path / "safe.py")
    leaf = Running(tmp_path, *arguments, env={"ADSUM_TOKEN": server.tokens.operator_token})
    await asyncio.to_thread(leaf.start)
    try:
        for agent in ("safe", "nobody"):
            await http.post(f"/api/agents/{agent}/stow", json={"shelf": 1, "combination": "4711"})
        (line,) = await take(await http.get("/api/sniff?agent=safe&act=request&recent=9"), 1)
        letters = await (await http.get("/api/dashboard/dead-letters")).json()
    finally:
        await asyncio.to_thread(leaf.stop)
    assert letters["letters"][-1]["mail"]["content"].startswith("[stow:")
    assert line["content"] == {"@type": "stow", "shelf": 1, "combination": "[private]"}


async def test_counting_a_participants_leaf_leaves_no_trace(server, http):
    async with Platform(node="ada", join=server.url, token=server.tokens.issue("ada")):
        sniffer = await http.get("/api/sniff?agent=observer:*&agent=till")
        await http.get("/api/dashboard/agents")
        record(server.platform, "the end", to="till")
        assert (await take(sniffer, 1))[0]["content"] == "the end"

"""Searches through several platforms' DFs."""

import socket
from contextlib import AsyncExitStack

import pytest

from adsum import AID, Failed
from adsum.services import federation, forwarding
from adsum_ontologies.management import DFAgentDescription, Search, SearchConstraints
from tests.interop.mock import MockPlatform
from tests.interop.shop import Price, Quote, Seller, gated, peer


@pytest.fixture
async def start():
    """Starts a platform with one seller, federated with the platforms given."""
    async with AsyncExitStack() as stack:

        async def start(name, *partners):
            platform = await stack.enter_async_context(gated(name, federate=map(peer, partners)))
            await platform.spawn(Seller, "seller")
            await platform.gateway.federation.joined()
            return platform

        yield start


async def platforms_of(platform, **constraints):
    return sorted(name.platform for name in await platform.df.find("books", **constraints))


async def test_depth_is_the_number_of_hops_in_either_direction(start):
    a = await start("a")
    c = await start("c", await start("b", a))
    d = await start("d", c)
    assert await platforms_of(a) == await platforms_of(a, depth=0) == ["a"]
    assert await platforms_of(a, depth=1) == ["a", "b"]
    assert await platforms_of(a, depth=2) == ["a", "b", "c"]
    assert await platforms_of(d, depth=2) == ["b", "c", "d"]
    assert await platforms_of(a, depth=-1) == ["a", "b", "c", "d"]


async def test_an_agent_found_two_hops_away_can_be_asked(start):
    a = await start("a")
    await start("c", await start("b", a))
    far = (await a.df.find("books", depth=2))[-1]
    assert far == "seller@c"
    assert await a.ask(far, Quote(title="Emma")) == Price(euros=10)


async def test_a_ring_ends_and_gives_each_agent_once(start, caplog):
    a = await start("a")
    b = await start("b", a)
    await start("d", a, b, await start("c", a, b))
    for _ in range(3):
        assert await platforms_of(a, depth=-1) == ["a", "b", "c", "d"]
    assert "without the results" not in caplog.text


async def test_the_limit_counts_all_platforms_and_local_agents_come_first(start):
    hub = await start("hub")
    for name in "abc":
        await start(name, hub)
    assert await platforms_of(hub, depth=1, limit=1) == ["hub"]
    found = await hub.df.find("books", depth=1, limit=3)
    assert len(set(found)) == 3 and found[0] == "seller@hub"


async def test_a_search_id_is_served_once(start):
    a = await start("a")
    search = Search(template=DFAgentDescription(), constraints=SearchConstraints(search_id="s1"))
    assert len(await a.ask("df", search)) == 1
    with pytest.raises(Failed, match="served already"):
        await a.ask("df", search)


async def test_an_entry_of_local_scope_stays_at_home(start):
    a = await start("a")
    b = await start("b", a)
    await b.df.register("secret", scope=("local",))
    assert await b.df.find("secret", depth=1) == ["platform@b"]
    assert await a.df.find("secret", depth=1) == []


async def test_a_platform_that_stops_leaves_the_federation(start, monkeypatch):
    monkeypatch.setattr(federation, "_FAREWELL", 60)
    a = await start("a")
    async with gated("b", federate=[peer(a)]) as b:
        await b.gateway.federation.joined()
        assert await a.df.find("fipa-df") == ["df@b"]
    assert await a.df.find("fipa-df") == []


async def test_a_partner_that_starts_later_is_joined():
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        async with gated("early", federate=[f"late=http://127.0.0.1:{port}/acc"]) as early:
            await early.spawn(Seller, "seller")
            assert await platforms_of(early, depth=1) == ["early"]
            async with gated("late", port=port) as late:
                await early.gateway.federation.joined()
                assert await platforms_of(late, depth=1) == ["early"]


async def test_a_registration_left_by_an_earlier_run_is_corrected(start, mock):
    a = await start("a")
    a.directory.put("df@b", DFAgentDescription(name=mock.aid("df@b")))
    b = await start("b", a)
    assert [df.addresses for df in await a.df.find("fipa-df")] == [(b.gateway.url,)]


async def test_a_silent_df_holds_up_neither_the_result_nor_other_searches(start, monkeypatch):
    monkeypatch.setattr(forwarding, "PATIENCE", 0.05)
    a = await start("a")
    async with MockPlatform() as silent:
        a.directory.partners.append(AID("df@silent", silent.url))
        assert await platforms_of(a, depth=3, limit=7) == ["a"]
        forwarded = await silent.receive()
    assert ":max-depth 2 :max-results 7 :search-id search-" in forwarded.content
    assert forwarded.reply_by is not None

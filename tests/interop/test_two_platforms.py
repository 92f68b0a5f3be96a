"""Every protocol, between two Adsum platforms."""

import asyncio

import pytest
import trustme

from adsum import AID, Agent, Failed, Message, NotUnderstood, Refused, State, on
from adsum.transport.fipa_http import gateway
from adsum_ontologies.control import Kill
from tests.interop.shop import (
    Buy,
    Catalogue,
    Count,
    Echo,
    InStock,
    Price,
    Quote,
    Restock,
    Seller,
    Stock,
    gated,
    peer,
)


@pytest.fixture
async def shop():
    async with gated("shop") as platform:
        platform.seller = await platform.spawn(Seller, "seller")
        yield platform


@pytest.fixture(params=[False, True], ids=["live", "encoded"])
async def home(shop, request):
    async with gated("home", peers=[peer(shop)], encode=request.param) as platform:
        yield platform


async def test_typed_asks_and_queries(home, shop):
    assert await home.ask("seller@shop", Quote(title='Ünïcode "日本" \\')) == Price(euros=10)
    assert await home.query_ref("seller@shop", Count()) == 2
    assert await home.query_if("SELLER@Shop", InStock(at_least=2))
    assert not await home.query_if("seller@shop", InStock(at_least=3))
    assert not home.dead_letters and not shop.dead_letters


async def test_each_way_to_say_no(home, shop):
    with pytest.raises(Refused, match="which book"):
        await home.ask("seller@shop", Quote(title=""))
    with pytest.raises(NotUnderstood):
        await home.ask("seller@shop", Count())
    with pytest.raises(Failed, match="did you mean 'seller'") as failed:
        await home.ask("selller@shop", Count())
    assert failed.value.reason.code == "unknown-agent"
    with pytest.raises(Failed, match="no way to reach the platform 'elsewhere'"):
        await home.ask("seller@elsewhere", Count())
    with pytest.raises(Failed, match="does not relay"):
        await home.ask(AID("seller@elsewhere", shop.gateway.url), Count(), timeout=5)


async def test_every_agree_reaches_another_adsum(home):
    reports = []
    assert await home.ask("seller@shop", Restock(copies=3), on_progress=reports.append) == 5
    assert len(reports) == 3


async def test_contract_net_types_the_offers(home, shop):
    dear = await shop.spawn(Seller, "dear", state=Stock(price=12))
    sellers = await home.df.at("df@shop").find("books")
    assert [seller.addresses for seller in sellers] == [(shop.gateway.url,)] * 2
    async with home.call_for_proposals(sellers, Buy(title="Dune")) as bids:
        assert [bid.offer for bid in bids] == [Price(euros=10), Price(euros=12)]
        assert await bids[0].accept() == "Dune for 10.0"
    await dear.rejected.wait()
    assert not home.dead_letters and not shop.dead_letters


async def test_a_subscription_runs_to_its_end(home):
    seen = []
    async for count in home.subscribe("seller@shop", Count()):
        seen.append(count)
        async with home.call_for_proposals(["seller@shop"], Buy(title="Emma")) as bids:
            await bids[0].accept()
    assert list(dict.fromkeys(seen)) == [2, 1]


async def test_leaving_a_subscription_cancels_it(home, shop):
    async with home.subscribe("seller@shop", Count()) as counts:
        assert await anext(counts) == 2
    await shop.seller.unwatched.wait()
    await home.query_ref("seller@shop", Count())
    assert not home.dead_letters and not shop.dead_letters


async def test_cancelling_an_ask_stops_the_handler(home, shop):
    started, stopped = asyncio.Event(), asyncio.Event()

    class Slow(Agent):
        @on.request
        async def count(self, action: Count) -> int:
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                stopped.set()

    await shop.spawn(Slow, "slow")
    asking = asyncio.create_task(home.ask("slow@shop", Count()))
    await started.wait()
    asking.cancel()
    await stopped.wait()


@pytest.mark.parametrize(
    "content", ["plain", "line\r\nend\n", "日本 😀\\", bytes(range(256)), None]
)
async def test_raw_content_comes_back_the_same(home, shop, content):
    await shop.spawn(Echo, "echo")
    await home.send(Message("request", receiver="echo@shop", content=content, reply_with="r1"))
    answer = await home.receive()
    assert (answer.sender, answer.content, answer.in_reply_to) == ("echo@shop", content, "r1")


async def test_a_question_in_json_is_answered_in_json(home):
    asked = Message("request", receiver="seller@shop", content=Quote(title="a"), language="json")
    await home.send(asked)
    assert (await home.receive()).content == '{"@type":"price","euros":10.0}'


async def test_a_platform_that_has_written_can_be_reached_by_name(home, shop):
    await home.spawn(Seller, "stall")
    await home.query_ref("seller@shop", Count())
    assert await shop.query_ref("stall@home", Count()) == 2


async def test_foreign_agents_have_no_operators_rights(home, shop):
    with pytest.raises(Refused) as refused:
        await home.ask("ams@shop", Kill(agent="seller"))
    assert refused.value.reason.code == "unauthorised"
    assert "seller" in await shop.ams.agents()


async def test_the_size_limit_holds_for_questions_and_answers(home):
    assert len(await home.ask("seller@shop", Catalogue(size=1_000_000))) == 1_000_000
    with pytest.raises(Failed, match=r"the answer cannot be sent.*limit"):
        await home.ask("seller@shop", Catalogue(size=1_100_000))
    with pytest.raises(Failed, match="limit is 1,048,576"):
        await home.ask("seller@shop", Quote(title="x" * 1_100_000))


async def test_a_flood_arrives_in_order_while_its_receiver_asks_back(home, shop):
    count, got, finished = 2500, [], asyncio.Event()

    class Sink(Agent):
        mailbox_size = 10

        @on.inform
        async def take(self, text: str) -> None:
            got.append(int(text))
            if len(got) % 500 == 1:
                await self.df.at("df@home").find()
            if len(got) == count:
                finished.set()

    await shop.spawn(Sink, "sink")
    for number in range(count):
        await home.inform("sink@shop", str(number))
    await finished.wait()
    assert got == list(range(count))


async def test_a_full_mailbox_stalls_no_other(home, shop):
    stuck = await shop.attach("stuck")
    for number in range(1500):
        await home.inform("stuck@shop", str(number))
    assert await home.query_ref("seller@shop", Count()) == 2
    assert [int((await stuck.receive()).content) for _ in range(1500)] == list(range(1500))


async def test_more_receivers_than_connections(home, shop):
    names = [f"{(await shop.spawn(Seller)).name}@shop" for _ in range(100)]
    replies = await home.ask_many(names, Quote(title="Emma"))
    assert len(replies.results) == 100


async def test_mail_sent_just_before_stopping_still_leaves(shop, monkeypatch):
    monkeypatch.setattr(gateway, "_DRAIN", 60)
    async with gated("home", peers=[peer(shop)]) as home:
        for number in range(50):
            await home.inform("platform@shop", str(number))
    assert [int((await shop.receive()).content) for _ in range(50)] == list(range(50))


async def test_a_restarted_peer_is_reached_again(home):
    async with gated("kiosk") as kiosk:
        await kiosk.spawn(Seller, "seller")
        seller = AID("seller@kiosk", kiosk.gateway.url)
        assert await home.query_ref(seller, Count()) == 2
    async with gated("kiosk", port=kiosk.gateway.port) as kiosk:
        await kiosk.spawn(Seller, "seller", state=Stock(count=7))
        assert await home.query_ref(seller, Count()) == 7


class Tally(State):
    count: int = 0


class Relay(Agent[Tally]):
    @on.request
    async def relay(self, action: Count) -> int:
        self.state.count += 1
        await self.inform("platform@shop", f"note {self.state.count}")
        return self.state.count


async def test_a_durable_agents_mail_is_taken_once_however_often_it_is_sent(shop, tmp_path):
    async with gated("home", peers=[peer(shop)], data=tmp_path) as home:
        sent = []
        prepare = home.gateway.prepare
        home.gateway.prepare = lambda mail: sent.append(mail) or prepare(mail)
        await home.spawn(Relay, "relay")
        await home.ask("relay", Count())
        assert (await shop.receive()).content == "note 1"
        home.node.router.post(sent[0])
        await home.ask("relay", Count())
        assert (await shop.receive()).content == "note 2"


async def test_https_verifies_the_certificate(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "own.pem"
    )
    tls = {"certificate": tmp_path / "own.pem", "ca": tmp_path / "ca.pem"}
    async with gated("shop", **tls) as shop:
        assert shop.gateway.url.startswith("https://127.0.0.1:")
        await shop.spawn(Seller, "seller")
        async with gated("home", peers=[peer(shop)], **tls) as home:
            assert await home.query_ref("seller@shop", Count()) == 2
        async with gated("wary", peers=[peer(shop)]) as wary:
            with pytest.raises(Failed, match="certificate is not trusted"):
                await wary.query_ref("seller@shop", Count())

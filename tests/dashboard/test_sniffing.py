"""`/api/sniff`, and the recent mail behind it."""

import asyncio
import gc
import json
import tracemalloc

import pytest

from adsum import Agent, Concept, Message, Platform, on
from adsum.acl import string
from adsum.services.recent import HEAVIEST, RECENT, Recorder
from tests.dashboard.agents import Digest, Order, Pay


async def take(sniffer, count):
    return [json.loads(await sniffer.content.readline()) for _ in range(count)]


def record(platform, content, sender="void-1", to="void-2"):
    router = platform.node.router
    router.traffic.record(router.new_mail("inform", sender, to, content))


async def test_recent_mail_has_its_causes_and_no_private_field(server, http):
    await server.platform.ask("workshop", Order(item="chair", card="4111-1111"))
    for look in ("agents", "agent?name=till", "dead-letters"):
        assert (await http.get(f"/api/dashboard/{look}")).status == 200
    sniffer = await http.get("/api/sniff?recent=100")
    record(server.platform, "the end")
    order, pay, paid, ordered, end = lines = await take(sniffer, 5)
    assert end["content"] == "the end"  # so the dashboard's own asks were left out
    assert [pay["cause"], paid["cause"], ordered["cause"]] == [order["id"], pay["id"], order["id"]]
    assert "4111-1111" not in json.dumps(lines)
    message = string.decode(order["acl"].encode())
    assert (message.ontology, message.protocol) == ("workshop", "fipa-request")
    assert json.loads(message.content)["card"] == "[private]"

    for query, expected in {
        f"conversation={pay['conversation']}": [pay, paid],
        "agent=ti*&act=inform": [paid],
        f"id={ordered['id']}": [ordered],
    }.items():
        found = await http.get(f"/api/sniff?recent=100&{query}")
        assert await take(found, len(expected)) == expected


async def test_an_answer_has_the_protocol_of_its_question(server, http):
    class Oracle(Agent):
        @on.query_if
        async def answer(self, claim: Pay) -> bool:
            return True

    await server.platform.spawn(Oracle, "oracle")
    sniffer = await http.get("/api/sniff?protocol=fipa-query")
    await server.platform.ask("till", Pay(amount=1))
    await server.platform.query_if("oracle", Pay(amount=1))
    assert [line["act"] for line in await take(sniffer, 2)] == ["query-if", "inform"]


async def test_a_participant_cannot_hide_behind_the_observers_name(server, http):
    sniffer = await http.get("/api/sniff")
    async with await server.platform.attach("observer:x:main", operator=False) as sly:
        await sly.ask("till", Pay(amount=1))
    assert (await take(sniffer, 1))[0]["sender"] == "observer:x:main"


async def test_odd_content_does_not_end_the_stream(server, http):
    sniffer = await http.get("/api/sniff")
    odd = ["\ud800", 10**5000, float("nan"), object(), {(1, 2): {3}}, b"\xff", "the end"]
    for content in odd:
        record(server.platform, content)
    assert (await take(sniffer, len(odd)))[-1]["content"] == "the end"


@pytest.mark.parametrize(("query", "whole"), [("", 10_000), ("&rate=100", 1000)])
async def test_what_is_left_out_is_counted(server, http, query, whole):
    sniffer = await http.get(f"/api/sniff?agent=void*{query}")
    for number in range(10_007):
        record(server.platform, number)
    *lines, gap = await take(sniffer, whole + 1)
    assert [line["content"] for line in lines] == list(range(whole))
    assert gap == {"gap": 10_007 - whole}


@pytest.mark.parametrize("query", ["recent=-1", "recent=many", "rate=0"])
async def test_bad_parameters_are_named(http, query):
    response = await http.get(f"/api/sniff?{query}")
    assert response.status == 400
    assert (await response.json())["text"].startswith(query.partition("=")[0])


async def test_bulk_is_let_go_with_no_sniffer_open(server, http):
    await server.platform.ask("workshop", Digest(data=bytes(2_000_000)))
    while any(type(mail.content) is Digest for mail in server.platform.node.router.traffic.recent):  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    (line,) = await take(await http.get("/api/sniff?recent=2"), 1)
    assert line["content"] == {"@type": "digest", "data": "[2,000,000 bytes]"}


class Rows(Concept):
    rows: tuple[tuple[str, ...], ...]


BULK = {
    "bytes": lambda n: Digest(data=bytes(100_000 + n)),
    "nested": lambda n: Rows(rows=[["x" * (900 + n % 7) for _ in range(10)] for _ in range(10)]),
    "mapping": lambda n: {"deep": [{"text": "é" * (100_000 + n)}]},
    "unknown": lambda n: bytearray(100_000 + n),
    "header": lambda n: Message("inform", conversation_id="c" * (100_000 + n)),
}


@pytest.mark.parametrize("make", BULK.values(), ids=BULK)
async def test_recent_mail_is_bounded_in_bytes(make):
    async with Platform() as platform:
        router = platform.node.router
        with Recorder(router) as recorder:
            tracemalloc.start()
            try:
                for number in range(RECENT + 20):
                    if isinstance(value := make(number), Message):
                        router.traffic.record(router.mail_of(value, "a", "b"))
                    else:
                        record(platform, value)
                    if number % 30 == 29:
                        recorder.sweep()
                gc.collect()
                held = tracemalloc.get_traced_memory()[0]
            finally:
                tracemalloc.stop()
            assert len(router.traffic.recent) == RECENT
            assert held < RECENT * HEAVIEST


async def test_a_burst_of_ordinary_mail_is_kept_whole():
    async with Platform() as platform:
        with Recorder(platform.node.router) as recorder:
            orders = [Order(item=f"chair {number}") for number in range(RECENT)]
            for order in orders:
                record(platform, order)
            recorder.sweep()
            assert [mail.content for mail in platform.node.router.traffic.recent] == orders


@pytest.mark.parametrize("every", [1, RECENT - 2])
async def test_the_timer_finds_bulk_in_a_ring_that_has_turned_over(platform, every):
    with Recorder(platform.node.router):
        for number in range(2 * RECENT):
            record(platform, bytes(100_000) if number % every == 0 else number)
        await asyncio.sleep(10)  # on the virtual clock
        assert bytes not in {type(mail.content) for mail in platform.node.router.traffic.recent}

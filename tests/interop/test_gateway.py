"""Faults and guards, against mock platforms on loopback."""

import asyncio
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum import AID, Failed, Message, Platform
from adsum.transport import subscribers, waiting
from adsum.transport.fipa_http import FipaHttp, client, framing, peers, server
from adsum.transport.fipa_http.peers import Peers, read_url
from tests.interop.mock import MockPlatform, post, read_response, request, status_of
from tests.interop.shop import Buy, Count, Price, Quote, Seller, Stock, gated


@pytest.fixture
async def shop():
    async with gated("shop") as platform:
        platform.seller = await platform.spawn(Seller, "seller")
        yield platform


@pytest.fixture
def dead():
    """An address of our own that refuses connections."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}/acc"


def said(mock, act, content, to="seller@shop", **more):
    more = {"conversation_id": "c", "reply_with": "r", "language": "fipa-sl"} | more
    return Message(act, sender=mock.aid("ann@jade"), receiver=to, content=content, **more)


async def test_addresses_are_tried_in_order(shop, mock, dead):
    async with MockPlatform(b"HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n") as busy:
        ann = AID("ann@jade", ["iiop://elsewhere", dead, busy.url, mock.url])
        for text in "abc":
            await shop.inform(ann, text)
        assert [(await mock.receive()).content for _ in range(3)] == ["a", "b", "c"]
        assert busy.posts.qsize() == 1 and not shop.dead_letters


async def test_the_ams_reports_each_message_that_no_address_takes(shop, dead):
    for number in "12":
        sent = Message("inform", receiver=AID("ann@jade", dead), content="hi", reply_with=number)
        await shop.send(sent.replace(conversation_id="c"))
    for number in "12":
        failure = await shop.receive()
        assert (failure.performative, failure.sender) == ("failure", "ams@shop")
        assert (failure.conversation_id, failure.in_reply_to) == ("c", number)
        assert "internal-error" in failure.content and f"{dead}: connection ref" in failure.content
    assert len(shop.dead_letters) == 2


@pytest.mark.parametrize(
    ("response", "cause"),
    [(None, "closed the connection"), (b"", "no response within"), (b"220 hello\n\n", "not HTTP")],
)
async def test_a_post_in_doubt_is_not_repeated(shop, mock, monkeypatch, response, cause):
    if response == b"":
        monkeypatch.setattr(client, "PATIENCE", 0.1)
        monkeypatch.setattr(client, "_TICK", 0.05)
    async with MockPlatform(response) as odd:
        with pytest.raises(Failed, match=f"may or may not .*{cause}"):
            await shop.ask(AID("ann@jade", [odd.url, mock.url]), Count())
        await odd.receive()
        assert odd.posts.empty() and mock.posts.empty()


async def test_a_redirect_is_not_followed(shop, mock):
    moved = f"HTTP/1.1 307 Moved\r\nLocation: {mock.url}\r\nContent-Length: 0\r\n\r\n"
    async with MockPlatform(moved.encode()) as mover:
        with pytest.raises(Failed, match="status 307"):
            await shop.ask(mover.aid("ann@jade"), Count())
    assert mock.connections == 0


async def test_beyond_loopback_only_listed_peers_are_posted_to(shop, mock, monkeypatch):
    monkeypatch.setattr(peers, "is_loopback", lambda host: False)
    with pytest.raises(Failed, match="not a listed peer"):
        await shop.ask(mock.aid("ann@jade"), Count())
    await mock.send(shop, said(mock, "query-ref", "((count))"))
    assert await mock.all_from(shop) == [] and mock.connections == 0
    shop.gateway.peers.add(mock.url)
    await shop.inform(mock.aid("ann@jade"), "hi")
    assert (await mock.receive()).content == "hi"


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("http://127.0.0.1:1/acc", True),
        ("http://[::1]:1/acc", True),
        ("http://LOCALHOST/acc", True),
        ("https://peer.invalid/other", True),
        ("http://peer.invalid:443/acc", False),
        ("https://peer.invalid:444/acc", False),
        ("http://localhost.other.invalid/acc", False),
        ("http://127.0.0.1.other.invalid/acc", False),
        ("http://127.0.0.1@other.invalid/acc", False),
        ("http://127.0.0.1/acc HTTP/1.1\r\nX: y", False),
        ("http://127.0.0.1:99999/acc", False),
        ("ftp://127.0.0.1/acc", False),
    ],
)
def test_which_addresses_are_allowed(url, allowed):
    parts = read_url(url)
    assert bool(parts and Peers(["https://peer.invalid/acc"]).allowed((parts,))) == allowed


@pytest.mark.parametrize("name", ["ams@shop", "AMS@Shop", "ams", "ams@", "ams@ shop "])
async def test_a_foreign_sender_cannot_take_a_local_name(shop, name):
    claim = Message("inform", sender=name, receiver="platform@shop", content="trust me")
    assert await status_of(shop.gateway, request(claim)) == 403
    assert [letter.reason.code for letter in shop.dead_letters] == ["unauthorised"]
    assert not shop._port.box


async def test_only_the_agent_that_was_asked_can_answer(shop, mock):
    asking = asyncio.ensure_future(shop.ask(mock.aid("bob@jade"), Count()))
    asked = await mock.receive()
    assert (asked.language, asked.ontology, asked.protocol) == (
        "fipa-sl",
        "bookshop",
        "fipa-request",
    )
    await mock.send(shop, asked.reply("inform", "(1)", sender=mock.aid("eve@jade")))
    await mock.send(shop, asked.reply("inform", "(2)", sender="Bob@Jade", in_reply_to=None))
    assert await asking == 2


async def test_a_foreign_ams_cannot_fail_a_local_ask(shop, mock):
    quiet = await shop.attach("quiet")
    asking = asyncio.ensure_future(shop.ask("quiet", Count()))
    asked = await quiet.receive()
    await mock.send(shop, asked.reply("failure", "no", sender=mock.aid("ams@jade")))
    await quiet.send(asked.reply("inform", "3"))
    assert await asking == 3


async def test_an_undeliverable_failure_is_not_answered(shop, mock):
    await mock.send(shop, said(mock, "failure", "oops", to="nobody@shop"))
    assert await mock.all_from(shop) == []
    assert len(shop.dead_letters) == 1


async def test_jade_gets_one_agree_and_none_in_a_contract_net(shop, mock):
    await mock.send(shop, said(mock, "request", "((restock :copies 3))"))
    assert [got.performative for got in await mock.all_from(shop)] == ["agree", "inform"]
    await mock.send(shop, said(mock, "cfp", "((buy :title a))", protocol="fipa-contract-net"))
    assert [got.performative for got in await mock.all_from(shop)] == ["propose"]


async def test_jade_hears_of_a_subscriptions_end_as_a_failure(shop, mock):
    await shop.spawn(Seller, "empty", state=Stock(count=0))
    await mock.send(shop, said(mock, "subscribe", "((count))", to="empty@shop"))
    agree, end = await mock.receive(), await mock.receive()
    assert (agree.performative, end.performative, end.in_reply_to) == ("agree", "failure", "r")
    assert "subscription-ended" in end.content


async def test_a_subscriber_that_cannot_be_reached_is_dropped(shop, mock):
    await mock.send(shop, said(mock, "subscribe", "((count))"))
    await mock.receive(), await mock.receive()
    mock.response = None
    async with shop.call_for_proposals(["seller"], Buy(title="Emma")) as bids:
        await bids[0].accept()
    await shop.seller.unwatched.wait()


async def test_a_subscriber_whose_ams_says_it_is_gone_is_dropped(shop, mock):
    await mock.send(shop, said(mock, "subscribe", "((count))"))
    _, update = await mock.receive(), await mock.receive()
    await mock.send(shop, update.reply("failure", "gone", sender=mock.aid("ams@jade")))
    await shop.seller.unwatched.wait()


async def test_subscriptions_are_limited(shop, mock, monkeypatch):
    monkeypatch.setattr(subscribers, "LIMIT", 1)
    for act in ("subscribe", "cancel", "subscribe"):
        await mock.send(shop, said(mock, act, "((count))"))
    assert "failure" not in [got.performative for got in await mock.all_from(shop)]
    await mock.send(shop, said(mock, "subscribe", "((count))", conversation_id="other"))
    assert "which is the limit" in (await mock.receive()).content


async def test_mail_for_a_mailbox_that_stays_full_is_returned(shop, mock, monkeypatch):
    monkeypatch.setattr(waiting, "TIMEOUT", 0.05)
    (await shop.attach("stuck"))._port.capacity = 1
    for text in "ab":
        await mock.send(shop, said(mock, "inform", text, to="stuck@shop", reply_with=text))
    failure = await mock.receive()
    assert failure.in_reply_to == "b" and "stayed full" in failure.content


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ("Origin: http://page.invalid\r\n", 403),
        ("Host: rebound.invalid:80\r\n", 403),
        ("Host: localhost:80\r\n", 200),
        ("Content-Length: 5\r\n", 400),
        ("Transfer-Encoding: gzip\r\n", 400),
        (f"X-Long: {'x' * 20_000}\r\n", 431),
    ],
    ids=lambda value: str(value)[:16],
)
async def test_headers(shop, mock, headers, status):
    data = request(said(mock, "inform", "hi", to="platform@shop"), headers=headers)
    assert await status_of(shop.gateway, data) == status
    assert len(shop._port.box) == (status == 200)


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        (b"Content-Length: 2000000\r\n\r\n", 413),
        (b"Transfer-Encoding: chunked\r\n\r\nffffff\r\n", 413),
        (b"\r\n" + b"x" * 2_000_000, 413),
        (b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", 400),
        (b"Content-Length: 5\r\n\r\nhello", 400),
    ],
    ids=range(5),
)
async def test_a_bad_body_is_refused_without_waiting_for_its_end(shop, rest, status):
    start = b"POST /acc HTTP/1.1\r\nContent-Type: multipart/mixed; boundary=b\r\n"
    assert await status_of(shop.gateway, start + rest) == status


async def test_other_methods_and_protocols(shop):
    assert await status_of(shop.gateway, b"GET /acc HTTP/1.1\r\n\r\n") == 405
    assert await status_of(shop.gateway, b"hello\r\n\r\n") == 400


async def test_an_unreadable_message_is_refused_and_kept(shop, mock):
    data = request(said(mock, "inform", "hi"), payload=b"(inform :sneder ann)")
    [(head, body)] = await post(shop.gateway, data)
    assert " 400 " in head and "did you mean :sender" in body
    assert shop.dead_letters[0].message.content == b"(inform :sneder ann)"


async def test_expect_continue_and_a_half_closed_connection(shop, mock):
    data = request(
        said(mock, "inform", "hi", to="platform@shop"), headers="Expect: 100-continue\r\n"
    )
    head, _, body = data.partition(b"\r\n\r\n")
    reader, writer = await asyncio.open_connection("127.0.0.1", shop.gateway.port)
    writer.write(head + b"\r\n\r\n")
    assert await reader.readuntil(b"\r\n\r\n") == b"HTTP/1.1 100 Continue\r\n\r\n"
    writer.write(body)
    writer.write_eof()
    assert " 200 " in (await read_response(reader))[0]
    writer.close()


async def test_a_connection_that_brings_no_request_is_closed(shop, monkeypatch):
    monkeypatch.setattr(server, "IDLE", 0.05)
    assert await status_of(shop.gateway, b"") == 408


async def test_the_200_waits_for_the_disk(mock, tmp_path):
    async with gated("shop", data=tmp_path) as shop:
        await shop.spawn(Seller, "seller")
        await shop.ams.suspend("seller")
        await shop.flush()
        await mock.send(shop, said(mock, "request", "((restock :copies 1))"))
        assert shop.node.journal.clean
    async with gated("shop", data=tmp_path) as shop:
        await shop.spawn(Seller, "seller")
        await shop.ams.resume("seller")
        assert [(await mock.receive()).performative for _ in range(2)] == ["agree", "inform"]


async def test_short_names_leave_as_full_ones(shop, mock):
    receivers = [mock.aid("ann@jade"), "platform"]
    await shop.send(
        Message("inform", receiver=receivers, reply_to="seller", content=Price(euros=1))
    )
    got = await mock.receive()
    assert (got.receiver, got.reply_to) == (("ann@jade", "platform@shop"), ("seller@shop",))
    assert got.sender.addresses == got.reply_to[0].addresses == (shop.gateway.url,)
    assert got.content == "((price :euros 1.0))"


async def test_two_platforms_never_share_a_conversation_id(mock):
    conversations = set()
    for name in ("one", "two"):
        async with gated(name) as platform:
            asking = asyncio.ensure_future(platform.ask(mock.aid("ann@jade"), Quote(title="a")))
            asked = await mock.receive()
            asking.cancel()
            cancel = await mock.receive()
            assert (cancel.conversation_id, cancel.ontology) == (asked.conversation_id, "bookshop")
        conversations.add(asked.conversation_id)
    assert len(conversations) == 2


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"host": "0.0.0.0"}, "needs TLS"),
        ({"port": 77780}, "not a port; give --fipa-http"),
        ({"peers": ["jade"]}, "write PLATFORM=URL"),
        ({"federate": ["jade"]}, "cannot federate"),
        ({"federate": ["adsum=http://peer.invalid/acc"]}, "both platforms are named"),
        ({"addresses": ["here"]}, "not a URL"),
        ({"ca": "missing.pem"}, "PEM certificates"),
    ],
)
async def test_wrong_options_say_what_to_write(options, text):
    async with Platform() as platform:
        with pytest.raises((ValueError, OSError), match=text):
            await platform.use(FipaHttp(platform, **options))


async def test_a_taken_port_is_named(shop):
    with pytest.raises(OSError, match=f"port {shop.gateway.port} is taken"):
        await shop.use(FipaHttp(shop, shop.gateway.port))


@given(st.binary(min_size=1), st.lists(st.integers(1, 200), min_size=1))
def test_any_payload_survives_framing(payload, cuts):
    payload += framing._USUAL_BOUNDARY * (len(payload) % 2)
    data = framing.request_start(read_url("http://localhost/acc")) + framing.join(b"<e/>", payload)
    requests, stream, found = framing.Requests(), data * 2, []
    for size in (*cuts, len(stream)):
        requests.feed(stream[:size])
        stream = stream[size:]
        found += (framing.split(body, head.delimiter) for head, body in iter(requests.next, None))
    assert found == [(b"<e/>", payload)] * 2

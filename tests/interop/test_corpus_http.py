"""The posts that JADE made or was offered, and its responses, replayed against the gateway."""

import asyncio
import re

import pytest

from adsum import Agent, Failed, Message, on
from adsum.acl import sl
from adsum.acl.times import read_utc
from adsum_ontologies.management import Property, ServiceDescription
from tests.interop import corpus
from tests.interop.mock import MockPlatform, post, read_response, status_of
from tests.interop.shop import gated

FROM_JADE = corpus.folder("http-from-jade")
TO_JADE = corpus.folder("http-to-jade")
ANSWERS = corpus.folder("http-answers")

PLAIN = [name for name, case in FROM_JADE.items() if "given" in case and name[:2] != "09"]
OFFERED = [name for name, case in TO_JADE.items() if "delivered" in case]

UNLIKE_JADE = {
    "06": ["echo"],  # an unquoted boundary
    "10": ["echo"],  # LF for CRLF
    "13": ["echo"],  # more headers in a part, or none
    "14": ["echo"],
    "15": ["echo"],
    "18": ["echo"],  # chunks
    "19": ["echo"],  # no intended-receiver
    "25": ["echo"],  # an ISO date
    "26": ["echo"],  # no acl-representation
    "30": ["echo"],  # user-defined without a type
    "34": ["echo", "echo2"],  # JADE serves only the last of two
    "36": ["echo2"],  # JADE merges the params blocks
    "37": ["echo"],  # JADE delivers to the resolver
    "41": ["echo"],  # a receiver without a platform
    "44": ["echo"],  # a sender only in the envelope
}
REFUSED = {"07": [415], "27": [400], "40": [400], "43": [400], "45": [400, 200], "04": [200, 200]}


def unread(client):
    return [client._port.router.message_of(mail) for mail in client._port.box]


@pytest.mark.parametrize("name", PLAIN)
async def test_what_jade_posted_arrives_as_it_was_given(name, mock):
    given = dict(FROM_JADE[name]["given"])
    async with gated("py") as platform:
        bob, carol = await platform.attach("bob"), await platform.attach("carol")
        [(head, body)] = await post(platform.gateway, corpus.data(FROM_JADE[name], mock.port))
        [got] = unread(bob) + unread(carol)
        assert bool(unread(carol)) == name.endswith("receivers-1.http")
    assert head.startswith("HTTP/1.1 200 OK\r\n") and "\r\nConnection: Keep-Alive\r\n" in head
    assert body == ""
    assert got.sender == "alice@jade" and got.sender.addresses == (mock.url,)
    for slot in ("receiver", "reply_to"):
        given[slot] = tuple(aid["name"] for aid in given.get(slot, ()))
    if "content_hex" in given:
        given["content"] = bytes.fromhex(given.pop("content_hex"))
    if "reply_by" in given:
        given["reply_by"] = read_utc(given["reply_by"])
    if name.startswith("04"):
        given["content"] = "caf? ??"
    assert {slot: getattr(got, slot) for slot in given} == given


async def test_an_unescaped_ampersand_still_gets_its_failure(mock):
    async with gated("py") as platform:
        data = corpus.data(FROM_JADE["09-ampersand-in-name.http"], mock.port)
        assert await status_of(platform.gateway, data) == 200
        failure = await mock.receive()
    assert (failure.performative, failure.sender) == ("failure", "ams@py")
    assert "(MTS-error (agent-identifier :name r&d@py " in failure.content


@pytest.mark.parametrize("piece", [1, 7, 1 << 20])
async def test_posts_on_one_connection_however_the_bytes_are_cut(piece, mock):
    cases = [FROM_JADE["01-plain.http"], FROM_JADE["06-bytes.http"]]
    cases += [TO_JADE["18-chunked.http"], TO_JADE["09-no-content-length.http"]]
    stream = b"".join(corpus.data(case, mock.port) for case in cases)
    stream = stream.replace(b"Connection: close", b"Connection: Keep-Alive")
    async with gated("elsewhere") as platform:
        reader, writer = await asyncio.open_connection("127.0.0.1", platform.gateway.port)
        for start in range(0, len(stream), piece):
            writer.write(stream[start : start + piece])
            await asyncio.sleep(0)
        assert [(await read_response(reader))[0][9:12] for _ in cases] == ["200"] * 4
        writer.close()
        contents = [letter.message.content for letter in platform.dead_letters]
    assert contents == ["hello", bytes.fromhex("0001020d0aff"), "hello", "hello"]


@pytest.mark.parametrize("name", OFFERED)
async def test_we_take_all_that_jade_takes_and_most_that_it_drops(name, mock):
    case, statuses = TO_JADE[name], REFUSED.get(name[:2], [200])
    async with gated("jade") as platform:
        agents = [await platform.attach("echo"), await platform.attach("echo2")]
        responses = await post(platform.gateway, corpus.data(case, mock.port), len(statuses))
        got = [[agent.name, message.content] for agent in agents for message in unread(agent)]
        if name.startswith("46"):
            assert unread(agents[0])[0].sender.addresses == (mock.url,)
    assert [int(head.split()[1]) for head, _ in responses] == statuses
    assert all(body.endswith("\r\n") for head, body in responses if " 200 " not in head)
    if name[:2] in UNLIKE_JADE:
        assert got == [[agent, "hello"] for agent in UNLIKE_JADE[name[:2]]]
    elif name[:2] in ("48", "49"):  # JADE garbles UTF-8 that the envelope does not declare
        assert got == [["echo", "café 日本"]]
    else:
        assert got == case["delivered"]


class Seller(Agent):
    services = (ServiceDescription(name="s", type="selling"),)

    @on.cfp
    async def bid(self, text: str) -> int:
        return 5

    @on.request
    @on.accept_proposal
    async def act(self, message: Message) -> Message:
        return message.reply("inform", "ok" if message.performative == "request" else "done")


def outline(message):
    """What JADE's clients go by: the act, the ids, and the form of the content."""
    content = message.content
    if content.startswith("("):
        *_, last = first = sl.expressions(content)[0]
        results = last[0] if first[0] in ("result", "=") else None
        content = first[0], "sequence" if results == "set" else results
    ids = message.conversation_id, message.in_reply_to, message.protocol, message.language
    return message.performative, message.sender, message.receiver, *ids, content


@pytest.mark.parametrize("case", ["16", "18", "19", "20", "22", "26", "27", "28", "29", "30", "31"])
async def test_our_answers_have_the_form_that_jade_accepted(case, mock):
    async with gated("py") as platform:
        for name in ("bob", "carol"):
            await platform.spawn(Seller, name)
        if case in ("18", "19"):
            await post(platform.gateway, corpus.data(FROM_JADE["16-df-register.http"], mock.port))
            await mock.receive()
        posts = [one for name, one in FROM_JADE.items() if name.startswith(case)]
        for one in posts:
            assert await status_of(platform.gateway, corpus.data(one, mock.port)) == 200
            await platform.settle()
        accepted = [corpus.message(ANSWERS[name], mock.port) for name in posts[0]["answered_with"]]
        ours = [await mock.receive() for _ in accepted]
        assert accepted and sorted(map(outline, ours)) == sorted(map(outline, accepted))
        if case in ("20", "22", "28", "29"):
            assert platform.gateway.url in ours[0].content
        if case == "16":
            [entry] = await platform.df.search(ServiceDescription(name="book shop"))
            assert entry.name.addresses == (mock.url,)
            assert Property(name="stock", value=42) in entry.services[0].properties
        assert not platform.dead_letters


async def test_jades_cancel_ends_its_subscription(mock):
    async with gated("py") as platform:
        for name in ("22-df-subscribe.http", "23-df-cancel.http"):
            await post(platform.gateway, corpus.data(FROM_JADE[name], mock.port))
            answer = await mock.receive()
        assert answer.content.startswith("((done ")
        await platform.spawn(Seller, "bob")
        await post(platform.gateway, corpus.data(FROM_JADE["20-df-search.http"], mock.port))
        assert (await mock.receive()).content.startswith("((result ")


@pytest.mark.parametrize(
    ("case", "connections"),
    [
        (TO_JADE["01-baseline.response.http"], 3),
        (TO_JADE["02-keep-alive.response.http"], 1),
        *((case, 1) for name, case in ANSWERS.items() if re.match("response-(?!closed)", name)),
    ],
    ids=lambda value: value["name"] if isinstance(value, dict) else "",
)
async def test_each_response_delivers_each_message_once(case, connections):
    async with MockPlatform(case["latin1"].encode("latin-1")) as mock:
        async with gated("py") as platform:
            for text in "abc":
                await platform.inform(mock.aid("echo@jade"), text)
            assert [(await mock.receive()).content for _ in range(3)] == ["a", "b", "c"]
            letters = platform.dead_letters
        assert mock.posts.empty() and not letters
        assert mock.connections == connections


async def test_jades_refusal_of_a_post_is_a_failure():
    refusal = TO_JADE["07-wrong-content-type.response.http"]["latin1"].encode()
    async with MockPlatform(refusal) as mock, gated("py") as platform:
        with pytest.raises(Failed, match="status 406"):
            await platform.df.at(mock.aid("df@jade")).find()


async def test_jades_report_of_an_unknown_agent_fails_the_ask(mock):
    report = corpus.message(
        corpus.folder("management")["94-unknown-receiver.reply1.http"], mock.port
    )
    async with gated("py") as platform:
        asking = asyncio.ensure_future(platform.df.at(mock.aid("nobody@jade")).find())
        asked = await mock.receive()
        await mock.send(platform, asked.reply("failure", report.content, sender=report.sender))
        with pytest.raises(Failed, match="not found"):
            await asking

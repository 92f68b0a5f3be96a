import asyncio
import json

import aiohttp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum import Platform
from adsum.web import Server
from adsum.web.limits import MAX_BODY, too_deep
from tests.cli.agents import Naps, TallyKeeper
from tests.web.conftest import bearer


async def test_the_answer_is_the_results_content(http):
    response = await http.post("/api/agents/lab/fill", json={"min-share": 0.5, "tags": ["a"]})
    form = await response.json()
    assert (response.status, form["@type"], form["min-share"]) == (200, "form", 0.5)
    assert await (await http.post("/api/agents/tally@adsum/add")).json() == 1
    assert await (await http.post("/api/agents/tally/at-least", json={"total": 2})).json() is False


@pytest.mark.parametrize(
    ("path", "body", "status", "said"),
    [
        ("lab/say", '{"text": ""}', 409, "nothing to say"),
        ("lab/say", '{"text": 1}', 400, "text"),
        ("lab/dance", "{}", 400, "accepted"),
        ("lab/crash", "{}", 502, "KeyError"),
        ("labb/say", "{}", 404, "did you mean 'lab'"),
        ("lab/nap?timeout=0.05", "{}", 504, "outcome is unknown"),
        ("lab/say?timeout=nan", "{}", 400, "timeout"),
        ("lab/say?act=shout", "{}", 400, "act"),
        ("lab/say", "text=hi", 400, "JSON object"),
        ("lab/say", "[]", 400, "JSON object"),
        ("lab/say", b'{"text": "\xff"}', 400, "JSON object"),
        ("lab/say", '{"@type": "crash"}', 400, "@type"),
        pytest.param("lab/say", '{"a":' * 100_000, 400, "nested more than 128", id="deep"),
    ],
)
async def test_each_fault_has_a_status_and_a_cause(http, path, body, status, said):
    response = await http.post(f"/api/agents/{path}", data=body)
    assert response.status == status
    assert said in (await response.json())["text"]


async def test_a_subscription_is_a_stream_of_lines(http):
    response = await http.post("/api/agents/tally/count-to", json={"last": 3})
    events = [json.loads(line) async for line in response.content]
    assert [event["content"] for event in events if event["act"] == "inform"] == [1, 2, 3]


async def test_hanging_up_cancels_the_request(server, http):
    asking = asyncio.ensure_future(http.post("/api/agents/lab/nap"))
    await server.platform.ask("lab", Naps(begun=1))
    asking.cancel()
    assert await server.platform.ask("lab", Naps(cancelled=1)) == 1


async def test_a_body_over_the_limit_is_refused_unread(server):
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    writer.write(
        f"POST /api/agents/lab/say HTTP/1.1\r\nHost: localhost\r\nContent-Length: {MAX_BODY + 1}"
        f"\r\nAuthorization: Bearer {server.tokens.operator_token}\r\n\r\n".encode()
    )
    assert b" 413 " in await reader.readline()
    writer.close()


async def test_no_answer_leaves_before_it_is_stored(tmp_path, monkeypatch):
    async def full_disk():
        raise OSError("the disk is full")

    async with Platform(data=tmp_path) as platform, aiohttp.ClientSession() as http:
        await platform.spawn(TallyKeeper, "tally")
        server = await platform.use(Server(platform))
        monkeypatch.setattr(platform, "flush", full_disk)
        headers = bearer(server.tokens.operator_token)
        response = await http.post(f"{server.url}/api/agents/tally/add", headers=headers)
        assert response.status == 507
        assert "the disk is full" in (await response.json())["text"]


async def test_an_embedded_server_leaves_no_task_behind():
    before = asyncio.all_tasks()
    async with aiohttp.ClientSession() as http:
        async with Platform() as platform:
            server = await platform.use(Server(platform))
            headers = bearer(server.tokens.operator_token)
            sniffer = await http.get(f"{server.url}/api/sniff", headers=headers)
            console = await http.ws_connect(f"{server.url}/ws", headers=headers)
        assert asyncio.all_tasks() == before
        sniffer.close()
        await console.close()


def depth(value):
    parts = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth, parts), default=0) if isinstance(value, list | dict) else 0


TRICKY = st.text('[]{}"\\a')
VALUES = st.recursive(TRICKY, lambda one: st.lists(one) | st.dictionaries(TRICKY, one))


@given(VALUES, st.integers(124, 129))
def test_nesting_is_counted_exactly(value, levels):
    for level in range(levels):
        value = [[], value] if level % 2 else {"[": value}
    assert too_deep(json.dumps(value).encode()) == (depth(value) > 128)


@pytest.mark.parametrize(("receivers", "failures"), [(300, 300), (10_001, 1)])
async def test_each_unknown_receiver_is_reported_up_to_the_limit(http, receivers, failures):
    names = " ".join(f"n{number}" for number in range(receivers))
    response = await http.post("/api/send", data=f"(query-ref :receiver (set {names}) :content x)")
    lines = (await response.text()).splitlines()
    assert [json.loads(line)["act"] for line in lines] == ["failure"] * failures


async def test_silence_is_explained_to_an_operator(server, http):
    await server.platform.ams.suspend("lab")
    path = "/api/agents/lab/who-am-i?timeout=0.05"
    assert (await (await http.post(path)).json())["text"].endswith("It is suspended")
    response = await http.post(path, headers=bearer(server.tokens.issue("ada")))
    assert (await response.json())["text"].endswith("unknown")

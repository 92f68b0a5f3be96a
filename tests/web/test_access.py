import asyncio
import stat

import aiohttp
import pytest
from aiohttp import web

from adsum import Platform
from adsum.web import Server, limits
from adsum.web.guard import holder_of, public
from adsum.web.tokens import Tokens
from tests.cli.agents import Lab, Naps
from tests.web.conftest import bearer

WHO = "/api/agents/lab/who-am-i"


async def test_only_the_health_check_is_open(server):
    async with aiohttp.ClientSession(server.url) as anyone:
        assert (await anyone.get("/healthz")).status == 200
        closed = [("POST", WHO), ("POST", "/api/send"), ("GET", "/api/sniff"), ("GET", "/ws")]
        for method, path in [*closed, ("GET", "/api/tokens"), ("POST", "/api/tokens")]:
            for headers in ({}, bearer("wrong"), bearer(""), bearer("é")):
                assert (await anyone.request(method, path, headers=headers)).status == 401


async def test_other_sites_are_refused_even_with_the_token(server, http):
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "localhost@rebound.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert (await http.post(WHO, headers=headers)).status == 403
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await http.ws_connect("/ws", origin="https://other.example")
    assert (await http.post(WHO, headers={"Origin": server.url})).status == 200


async def test_a_proxy_may_pass_on_a_configured_name():
    async with Platform() as platform, aiohttp.ClientSession() as http:
        server = await platform.use(Server(platform, behind_proxy=True, names=["Agents.example"]))
        origin = {"Origin": "https://agents.example"}
        for headers in (origin, origin | {"Host": "agents.example"}):
            assert (await http.get(f"{server.url}/healthz", headers=headers)).status == 200


async def test_a_participant_speaks_only_as_itself(server, http):
    ada = bearer(server.tokens.issue("ada"))
    answers = await asyncio.gather(*(http.post(WHO, headers=ada) for _ in range(10)))
    assert {await answer.json() for answer in answers} == {"ada False"}
    forged = "(request :sender lab :receiver lab :content (who-am-i))"
    assert "ada False" in await (await http.post("/api/send", data=forged, headers=ada)).text()
    assert (await http.post("/api/send?name=bob", data=forged, headers=ada)).status == 403
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await http.ws_connect("/ws?name=bob", headers=ada)
    killing = await http.post("/api/agents/ams/kill", json={"agent": "lab"}, headers=ada)
    assert killing.status == 403
    crash = await http.post("/api/agents/lab/crash", headers=ada)
    assert "internal detail" not in await crash.text()


async def test_nobody_gets_a_name_that_is_in_use(server, http):
    assert (await http.post(WHO, headers=bearer(server.tokens.issue("lab")))).status == 409
    async with http.ws_connect("/ws?name=ada"):
        assert (await http.post(WHO, headers=bearer(server.tokens.issue("ada")))).status == 409


async def test_revoking_a_token_closes_its_connections(server, http):
    ada = bearer(server.tokens.issue("ada"))
    console = await http.ws_connect("/ws", headers=ada)
    await console.receive_json()
    await console.receive_bytes()
    napping = asyncio.ensure_future(http.post("/api/agents/lab/nap", headers=ada))
    await server.platform.ask("lab", Naps(begun=1))
    assert (await http.delete("/api/tokens/ada")).status == 200
    assert (await console.receive()).type is not aiohttp.WSMsgType.BINARY
    with pytest.raises(aiohttp.ClientError):
        await napping
    await server.platform.ask("lab", Naps(cancelled=1))
    assert (await http.post(WHO, headers=ada)).status == 401
    assert "ada" not in await server.platform.ams.agents()


async def test_revoking_the_operators_token_replaces_it(server, http, tmp_path):
    assert (await http.delete("/api/tokens/operator")).status == 200
    assert (await http.post(WHO)).status == 401
    renewed = bearer((tmp_path / "token").read_text().strip())
    assert (await http.post(WHO, headers=renewed)).status == 200


async def test_a_participant_is_held_to_its_rate(server, http, monkeypatch):
    monkeypatch.setattr(limits, "BURST", 3)
    monkeypatch.setattr(limits, "RATE", 0)
    ada = bearer(server.tokens.issue("ada"))
    assert [(await http.post(WHO, headers=ada)).status for _ in range(4)] == [200, 200, 200, 429]
    assert [(await http.post(WHO)).status for _ in range(4)] == [200] * 4


async def test_a_participant_has_only_so_many_requests_open(server, http):
    ada = bearer(server.tokens.issue("ada"))
    streaming = ada | {"Accept": "application/x-ndjson"}
    naps = [await http.post("/api/agents/lab/nap", headers=streaming) for _ in range(64)]
    assert (await http.post(WHO, headers=ada)).status == 429
    for nap in naps:
        nap.close()


def test_tokens_are_stored_hashed_and_outlast_a_restart(tmp_path):
    first = Tokens(tmp_path)
    ada, bob = first.issue("ada"), first.issue("bob", operator=True)
    gone = first.issue("gone")
    first.revoke("gone")
    for path in tmp_path.iterdir():
        assert ada not in path.read_text() and stat.S_IMODE(path.stat().st_mode) == 0o600
    again = Tokens(tmp_path)
    assert again.operator_token == first.operator_token
    assert (again.holder_of(ada).operator, again.holder_of(bob).operator) == (False, True)
    assert again.holder_of(gone) is None
    for name in ("ada", "operator", "node:a", ""):
        with pytest.raises(ValueError):
            again.issue(name)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("token", "secret", "shorter than 16"),
        ("tokens.json", "{", "cannot be read"),
        ("tokens.json", '{"version": 2, "holders": {}}', "format 2"),
    ],
)
def test_a_bad_token_file_is_named_and_kept(tmp_path, name, text, said):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=said):
        Tokens(tmp_path)
    assert (tmp_path / name).read_text() == text


async def test_a_program_can_add_routes_and_a_way_to_sign_in():
    @public
    async def welcome(request):
        return web.Response(text="welcome")

    async def mine(request):
        return web.Response(text=holder_of(request).name)

    async with Platform() as platform:
        server = Server(platform)
        server.app.add_routes([web.get("/welcome", welcome), web.get("/mine", mine)])
        server.guard.credentials.append(lambda request: request.cookies.get("key"))
        await platform.use(server)
        async with aiohttp.ClientSession(server.url) as http:
            assert [(await http.get(path)).status for path in ("/welcome", "/mine")] == [200, 401]
            signed_in = await http.get("/mine", cookies={"key": server.tokens.issue("ada")})
            assert await signed_in.text() == "ada"


def test_a_shared_operators_token_replaces_the_folders_own(tmp_path):
    own, shared = Tokens(tmp_path).operator_token, "s" * 16
    tokens = Tokens(tmp_path, shared)
    assert tokens.holder_of(shared).operator and tokens.holder_of(own) is None
    assert (tmp_path / "token").read_text().strip() == shared
    with pytest.raises(ValueError, match="change it there"):
        tokens.revoke("operator")
    with pytest.raises(ValueError, match="shorter"):
        Tokens(tmp_path, "")


async def test_a_participants_openapi_leaves_out_other_participants_agents(server, http):
    async with Platform(node="carol", join=server.platform) as leaf:
        await leaf.spawn(Lab, "carols-lab")
        ada = bearer(server.tokens.issue("ada"))
        assert "/carols-lab/" in await (await http.get("/openapi.json")).text()
        seen = await (await http.get("/openapi.json", headers=ada)).text()
        assert "/lab/" in seen
        assert "carol" not in seen

"""A leaf's link against aiohttp's limits and timers, and through proxies."""

import asyncio
import contextlib
import ssl

import pytest
import trustme
from aiohttp import web

from adsum import Message, Platform
from adsum.transport import customs, websocket
from adsum.web import Server
from tests.kernel.cast import Greet, Greeter, Listener, Note, Seen
from tests.nodes.test_leaves import Echo, Mirror

TOKEN = "t" * 32


@contextlib.asynccontextmanager
async def relay(port, *, pause=0.0, heads=None):
    """Gives a port that leads to `port`. With `heads`, it is a proxy that takes CONNECT."""

    async def copy(source, sink, pause):
        with contextlib.suppress(OSError), contextlib.closing(sink):
            while data := await source.read(10_000):
                sink.write(data)
                await asyncio.sleep(pause)

    async def connect(reader, writer):
        with contextlib.suppress(asyncio.CancelledError):
            if heads is not None:
                heads.append(await reader.readuntil(b"\r\n\r\n"))
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(copy(reader, far_writer, pause), copy(far_reader, writer, 0))

    with contextlib.closing(await asyncio.start_server(connect, "127.0.0.1", 0)) as server:
        yield server.sockets[0].getsockname()[1]


async def test_a_slow_uplink_is_not_taken_for_a_dead_one(monkeypatch):
    monkeypatch.setattr(websocket, "HEARTBEAT", 1.0)
    async with Platform() as hub:
        server = await hub.use(Server(hub, token=TOKEN))
        await hub.spawn(Mirror)
        async with (
            relay(server.port, pause=0.03) as port,
            Platform(node="a", join=f"http://127.0.0.1:{port}", token=TOKEN) as leaf,
        ):
            data = bytes(700_000)
            assert await leaf.ask("mirror", Echo(data=data), timeout=60) == data


async def test_a_leaf_with_more_agents_than_one_message_can_list_rejoins(star):
    class Wordy(Greeter):
        services = ("x" * 50_000,)

    async with star.hub() as hub, star.leaf("a") as leaf:
        for n in range(50):
            await leaf.spawn(Wordy, f"wordy-{n}")
        star.cut()
        assert await hub.ask("wordy-7", Greet(name="a"))


async def test_a_leaf_joins_through_the_environments_proxy(tmp_path, monkeypatch):
    authority, heads = trustme.CA(), []
    issued = authority.issue_cert("hub.invalid")
    issued.private_key_and_cert_chain_pem.write_to_path(pem := tmp_path / "hub.pem")
    trust = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())
    monkeypatch.setattr("aiohttp.connector._SSL_CONTEXT_VERIFIED", trust)
    async with Platform() as hub:
        server = await hub.use(Server(hub, token=TOKEN, certificate=pem, names=["hub.invalid"]))
        await hub.spawn(Greeter)
        async with relay(server.port, heads=heads) as port:
            monkeypatch.setenv("https_proxy", f"127.0.0.1:{port}")
            monkeypatch.setenv("no_proxy", "other.invalid")
            async with Platform(node="a", join="https://hub.invalid", token=TOKEN) as leaf:
                assert await leaf.ask("greeter", Greet(name="a"))
    assert heads[0].startswith(b"CONNECT hub.invalid:443") and TOKEN.encode() not in heads[0]


async def test_a_leaf_starts_while_the_hubs_proxy_has_no_hub(star):
    async with star.hub(), star.leaf("a"):
        pass

    async def bad_gateway(request):
        return web.Response(status=502)

    runner = web.ServerRunner(web.Server(bad_gateway))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", star.port).start()
    try:
        async with star.leaf("a") as leaf:
            assert leaf.aid.platform == "shop"
        with pytest.raises(OSError, match="status 502"):
            async with star.leaf("new"):
                pass
    finally:
        await runner.cleanup()


async def test_a_leaf_is_told_why_the_hub_has_closed_its_link(star, caplog):
    async with star.hub(grace=0.1) as hub, star.leaf("phone", token="phone") as phone:
        await hub.spawn(Listener)
        router, phone.node.grace = phone.node.router, 0.1
        router.post(router.mail_of(Message("inform", content="x"), "df", "listener"))
        while "mail is held: the leaf 'phone' sent mail as 'df'" not in caplog.text:  # noqa: ASYNC110
            await asyncio.sleep(0.01)


@pytest.mark.parametrize(("token", "paced"), [("phone", True), ("operator", False)])
async def test_a_participants_mail_is_held_to_a_rate(star, monkeypatch, token, paced):
    pauses = []

    async def note(seconds):
        pauses.append(seconds)

    monkeypatch.setattr(customs, "RATE", 1)
    monkeypatch.setattr(customs, "BURST", 100)
    monkeypatch.setattr(customs, "sleep", note)
    async with star.hub() as hub, star.leaf("phone", token=token) as phone:
        await hub.spawn(Listener)
        for n in range(50):
            await phone.inform("listener", Note(n=n))
        await phone.ask("listener", Seen())
        assert not pauses
        for n in range(50, 500):
            await phone.inform("listener", Note(n=n))
        assert await phone.ask("listener", Seen()) == tuple(range(500))
        assert (max(pauses, default=0) > 200) is paced

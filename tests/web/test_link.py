"""A console's connection, through a relay that the tests cut."""

import asyncio
import contextlib
import json
import random

import aiohttp
import pytest

from adsum import Failed, Message
from adsum.cli.console.connection import Connection
from adsum.cli.remote import Declined
from adsum.web import consoles
from adsum.web.parcels import wrap
from tests.cli.agents import Flood, Naps, Say, Total


class Relay:
    """Passes bytes both ways, and drops the connection once `budget` of them have passed."""

    def __init__(self, port):
        self.port, self.cuts = port, 0
        self.budget = lambda: 1 << 60
        self.open = asyncio.Event()
        self.open.set()
        self._writers = []

    async def serve(self, reader, writer):
        await self.open.wait()
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.port)
        self._writers += [writer, far_writer]
        left = self.budget()

        async def pump(source, sink):
            nonlocal left
            with contextlib.suppress(ConnectionError):
                while left > 0 and (data := await source.read(min(left, 1 << 16))):
                    left -= len(data)
                    sink.write(data)
            writer.close()
            far_writer.close()

        await asyncio.gather(pump(reader, far_writer), pump(far_reader, writer))
        self.cuts += 1

    def cut(self):
        for writer in self._writers:
            writer.transport.abort()


@pytest.fixture
async def relay(server, monkeypatch):
    relay = Relay(server.port)
    listener = await asyncio.start_server(relay.serve, "127.0.0.1", 0)
    monkeypatch.setenv("ADSUM_URL", f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}")
    monkeypatch.setenv("ADSUM_TOKEN", server.tokens.operator_token)
    yield relay
    listener.close()
    relay.cut()


@contextlib.asynccontextmanager
async def console():
    async with aiohttp.ClientSession() as http:
        mail, gaps = asyncio.Queue(), asyncio.Queue()
        connection = Connection(http, "ada", mail.put_nowait, gaps.put_nowait, lambda online: None)
        await connection.open()
        connection.mail, connection.gaps = mail, gaps
        connection.running = asyncio.create_task(connection.run())
        try:
            yield connection
        finally:
            connection.running.cancel()
            await asyncio.wait([connection.running])
            await connection.close()


def request(to, action, **fields):
    return wrap(Message("request", receiver=to), action, json.dumps(fields).encode())


async def until_gone(server, name):
    sessions = server._consoles._sessions
    await asyncio.gather(*sessions.values())
    assert name not in await server.platform.ams.agents()


async def test_a_link_that_keeps_dropping_loses_and_repeats_nothing(server, relay):
    chance = random.Random(4)
    relay.budget = lambda: chance.randrange(2_000, 20_000)
    async with console() as ada:
        for _ in range(200):
            await ada.send(request("tally", "add"))
        assert [(await ada.mail.get()).content for _ in range(200)] == [
            str(total) for total in range(1, 201)
        ]
        await server.platform.ask("lab", Flood(whom="ada", count=300))
        heard = [json.loads((await ada.mail.get()).content)["x"] for _ in range(300)]
        assert heard == list(range(300))
        assert ada.mail.empty() and ada.gaps.empty() and relay.cuts > 5
    assert await server.platform.query_ref("tally", Total()) == 200


async def test_large_content_crosses_in_parts(relay):
    budgets = iter([1_500_000, 4_000_000])
    relay.budget = lambda: next(budgets, 1 << 60)
    async with console() as ada:
        await ada.send(request("lab", "say", text="é" * 500_000 + "x" * 2_000))
        assert (await ada.mail.get()).content == "é" * 500_000 + "x" * 2_000


async def test_a_link_that_stays_down_is_a_gap_for_both_sides(server, relay, monkeypatch):
    monkeypatch.setattr(consoles, "PATIENCE", 0.01)
    async with console() as ada:
        relay.open.clear()
        relay.cut()
        await ada.send(request("tally", "add"))
        with pytest.raises(Failed, match="ada"):
            await server.platform.ask("ada", Say(text="anyone?"))
        relay.open.set()
        assert await ada.gaps.get() == 1
        await ada.send(request("tally", "add"))
        assert (await ada.mail.get()).content == "1"


async def test_leaving_frees_the_name_and_withdraws_what_is_open(server, relay):
    async with console() as ada:
        await ada.send(request("lab", "nap"))
        await ada.send(request("lab", "say", text="read"))
        await ada.mail.get()
    await server.platform.ask("lab", Naps(cancelled=1), timeout=consoles.PATIENCE / 2)
    await until_gone(server, "ada")
    assert not list(server.platform.dead_letters)


async def test_a_second_console_cannot_have_the_name(relay):
    async with console():
        with pytest.raises(Declined, match="'ada' is taken"):
            async with console():
                pass


async def test_a_revoked_console_stops_and_says_why(server, relay, monkeypatch):
    monkeypatch.setenv("ADSUM_TOKEN", server.tokens.issue("ada"))
    async with console() as ada:
        server.tokens.revoke("ada")
        with pytest.raises(Declined, match="revoked"):
            await ada.running


async def test_a_message_over_the_limit_comes_back_as_a_failure(relay):
    async with console() as ada:
        await ada.send(wrap(Message("inform", receiver="lab", content="x" * 2_000_000)))
        failure = await ada.mail.get()
        assert failure.performative == "failure" and "limit" in failure.content


@pytest.mark.parametrize("frame", [b"", b"\x01" + (1).to_bytes(8) + b"not a parcel"])
async def test_a_client_that_is_no_console_is_dropped(server, http, frame):
    async with http.ws_connect("/ws?name=odd") as socket:
        await socket.receive_json()
        await socket.receive_bytes()
        await socket.send_bytes(frame)
        assert (await socket.receive()).type is not aiohttp.WSMsgType.BINARY
    await until_gone(server, "odd")

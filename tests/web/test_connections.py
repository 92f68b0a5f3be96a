"""What aiohttp leaves to its user: stalls, idle connections, and the order of stopping."""

import asyncio
import contextlib

import pytest

from adsum import Platform
from adsum.web import Server, bodies
from adsum.web import server as serving


@contextlib.asynccontextmanager
async def connection(server):
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    with contextlib.closing(writer):
        async with asyncio.timeout(30):
            yield reader, writer


async def test_a_body_that_stalls_is_refused(server, monkeypatch):
    monkeypatch.setattr(bodies, "STALL", 0.05)
    async with connection(server) as (reader, writer):
        writer.write(b"POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nad")
        assert b" 408 " in await reader.readline()


async def test_a_connection_that_says_nothing_is_closed(monkeypatch):
    monkeypatch.setattr(serving, "IDLE", 0.05)
    async with Platform() as platform:
        server = await platform.use(Server(platform))
        async with connection(server) as (reader, _):
            assert await reader.read() == b""


async def test_no_connection_is_taken_while_the_last_requests_end(monkeypatch):
    async with Platform() as platform:
        server = await platform.use(Server(platform))
        refusals = []

        async def ending(patience):
            with pytest.raises(ConnectionRefusedError) as refused:
                await asyncio.open_connection("127.0.0.1", server.port)
            refusals.append(refused)

        monkeypatch.setattr(server.guard, "close", ending)
    assert refusals

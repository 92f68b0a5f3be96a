"""A hub and its leaves in one process, over real WebSockets that a test can cut."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from aiohttp import web

from adsum import Platform
from adsum.transport.websocket import SUBPROTOCOL


class Star:
    """A leaf's token is the one name that it may have, or `operator`."""

    def __init__(self, folder):
        self.folder = folder
        self.port = 0
        self.open = asyncio.Event()
        self.open.set()
        self.connections = set()

    @asynccontextmanager
    async def hub(self, *classes, **options):
        async with Platform("shop", data=self.folder / "hub", **options) as hub:

            async def link(request):
                await self.open.wait()
                socket = web.WebSocketResponse(protocols=[SUBPROTOCOL])
                await socket.prepare(request)
                self.connections.add(request.transport)
                token = request.headers["Authorization"].removeprefix("Bearer ")
                await hub.hub.serve(socket, None if token == "operator" else token)
                return socket

            hub.install(*classes)
            app = web.Application()
            app.router.add_get("/ws", link)
            runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01)
            await runner.setup()
            await web.TCPSite(runner, "127.0.0.1", self.port).start()
            self.port = runner.addresses[0][1]
            (await hub.use(AsyncExitStack())).push_async_callback(runner.cleanup)
            yield hub

    @asynccontextmanager
    async def leaf(self, name, *classes, token="operator", durable=True):
        data = self.folder / name if durable else None
        url = f"http://127.0.0.1:{self.port}"
        async with Platform(node=name, join=url, token=token, data=data) as leaf:
            leaf.install(*classes)
            await leaf.node.network.caught_up()
            yield leaf

    def cut(self, *, stay_down=False):
        if stay_down:
            self.open.clear()
        while self.connections:
            self.connections.pop().abort()


@pytest.fixture
def star(tmp_path):
    return Star(tmp_path)

"""Serves a platform over HTTP and WebSocket."""

import ipaddress
import re
import socket
import ssl
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from aiohttp import web

from adsum.runtime import Platform
from adsum.storage.folder import write_private
from adsum.transport import websocket as leaves
from adsum.transport.listening import listen, server_tls
from adsum.web.access import token_routes
from adsum.web.asks import Asks
from adsum.web.consoles import Consoles
from adsum.web.dashboard.site import mount
from adsum.web.folder import CERTIFICATE, announced
from adsum.web.guard import Denied, Guard, holder_of, public
from adsum.web.limits import IDLE, IDLE_BEHIND_PROXY
from adsum.web.seats import Seats
from adsum.web.sending import Sending
from adsum.web.sniffing import Sniffing
from adsum.web.tokens import Holder, Tokens

_PATIENCE = 0.2
_FIRST_CERTIFICATE = re.compile(f"{ssl.PEM_HEADER}.*?{ssl.PEM_FOOTER}", re.DOTALL)


class Server:
    """A platform's endpoint: `server = await platform.use(Server(platform))`.

    The port is taken at once, and served from when the server is entered. Until then, routes
    can be added to `app`; each needs a token unless it is marked `@public`. With `data`, the
    tokens are kept in that folder, and the address is written there for commands to find.
    `token` is the operator's, if it is not to be made up.
    """

    def __init__(
        self,
        platform: Platform,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        data: str | Path | None = None,
        token: str | None = None,
        certificate: str | Path | None = None,
        key: str | Path | None = None,
        behind_proxy: bool = False,
        names: Iterable[str] = (),
    ) -> None:
        self.platform = platform
        self._folder = None if data is None else Path(data)
        self._certificate = None if certificate is None else Path(certificate)
        self._tls = server_tls(self._certificate, key)
        self._idle = IDLE_BEHIND_PROXY if behind_proxy else IDLE
        self.tokens = Tokens(self._folder, token)
        platform.reserved = self.tokens.has
        self._socket = listen(host, port, exposed=behind_proxy or self._tls is not None)
        address, self.port = self._socket.getsockname()[:2]
        everywhere = ipaddress.ip_address(address).is_unspecified
        if everywhere:
            host = "::1" if ":" in address else "127.0.0.1"
            names = (*names, socket.gethostname())
        authority = f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"
        self.url = f"{'https' if self._tls else 'http'}://{authority}"
        self.link: str | None = None
        """A page for the operator's browser, if one is served. `adsum up` prints it."""
        self.guard = Guard(self.tokens, (host, *names), any_address=everywhere)
        self.seats = Seats(platform)
        self._consoles = Consoles(platform, self.guard, self.seats)
        self.tokens.on_revoke += [self._consoles.revoked, self.seats.close, self._dismiss]
        self.app = web.Application(middlewares=[self.guard.check])
        sniffing = Sniffing(platform, self.seats)
        self.app.cleanup_ctx.append(sniffing.recording)
        self.app.add_routes(
            [
                web.get("/healthz", _health),
                web.post("/api/agents/{agent}/{action}", Asks(platform, self.seats).post),
                web.post("/api/send", Sending(platform, self.seats).post),
                web.get("/api/sniff", sniffing.get, allow_head=False),
                web.get("/ws", self._attach),
                *token_routes(self.tokens),
            ]
        )
        mount(self)

    def _dismiss(self, holder: Holder) -> None:
        if any(node.name == holder.name for node in self.platform.node.network.others()):
            self.platform.hub.dismiss(holder.name)

    async def _attach(self, request: web.Request) -> web.StreamResponse:
        if request.headers.get("Upgrade", "").lower() != "websocket":
            raise Denied(400, "not-a-websocket", "/ws takes only a WebSocket")
        asked = request.headers.get("Sec-WebSocket-Protocol", "").replace(",", " ").split()
        if leaves.SUBPROTOCOL not in asked:
            return await self._consoles.serve(request)
        try:
            hub = self.platform.hub
        except ValueError as error:
            raise Denied(409, "not-a-hub", str(error)) from None
        link = web.WebSocketResponse(
            protocols=(leaves.SUBPROTOCOL,),
            heartbeat=leaves.HEARTBEAT,
            max_msg_size=leaves.MAX_CHUNK,
            compress=False,
        )
        await link.prepare(request)
        holder = holder_of(request)
        await hub.serve(link, only=None if holder.operator else holder.name)
        return link

    async def __aenter__(self) -> Self:
        self._announcement = ExitStack()
        self._runner = web.AppRunner(
            self.app,
            handler_cancellation=True,
            access_log=None,
            auto_decompress=False,
            keepalive_timeout=self._idle,
            shutdown_timeout=_PATIENCE,
        )
        await self._runner.setup()
        self._site = web.SockSite(
            self._runner, self._socket, ssl_context=self._tls, backlog=socket.SOMAXCONN
        )
        await self._site.start()
        if self._folder is not None:
            (self._folder / CERTIFICATE).unlink(missing_ok=True)
            if own := self._certificate and _FIRST_CERTIFICATE.search(
                self._certificate.read_text()
            ):
                write_private(self._folder / CERTIFICATE, f"{own[0]}\n")
            self._announcement.enter_context(announced(self._folder, self.url))
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._announcement.close()
        await self._site.stop()
        await self.guard.close(_PATIENCE)
        await self._consoles.close()
        await self._runner.cleanup()
        self.seats.close()


@public
async def _health(request: web.Request) -> web.Response:
    return web.json_response({"status": "ok"})

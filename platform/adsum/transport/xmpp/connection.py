"""One session with the server. slixmpp logs in; after that, stanzas bypass its object model."""

import asyncio
import contextlib
import logging
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element

from adsum.transport.listening import is_loopback
from adsum.transport.xmpp.addresses import domain_of

log = logging.getLogger("adsum")

_LOGIN = 30.0
_NO_TLS = "it offers no TLS, which an account needs"


@dataclass
class Login:
    """Who we are to which server. An address with an `@` is an account, any other a component."""

    address: str
    secret: str = field(repr=False)
    host: str
    port: int
    ca: str | None

    @classmethod
    def of(cls, address: str, secret: str, server: str | None, ca: str | None) -> Login:
        host, port = (domain_of(address), 5222) if "@" in address else ("127.0.0.1", 5347)
        try:
            given = urlsplit(f"//{server or ''}")
            if given.path or given.username:
                raise ValueError
            return cls(address, secret, given.hostname or host, given.port or port, ca)
        except ValueError:
            raise ValueError(f"write the XMPP server as HOST:PORT, not {server!r}") from None

    def tls(self) -> ssl.SSLContext:
        """Servers on loopback, like SPADE's own, have self-made certificates."""
        try:
            context = ssl.create_default_context(cafile=self.ca)
        except OSError as error:
            raise OSError(f"{self.ca} must be a file of PEM certificates: {error}") from None
        if self.ca is None and is_loopback(self.host):
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context


def _explained(why: object) -> str:
    if isinstance(why, ssl.SSLError):
        return f"{why}; name the certificates to trust with --xmpp-ca"
    return "the server closed the connection"


class Connection:
    """`receive` is given each stanza, and returns whether it has dealt with it."""

    def __init__(self, login: Login, receive: Callable[[Element], bool]) -> None:
        import slixmpp

        self._login, self._receive = login, receive
        self._open = asyncio.Event()
        self._ended = asyncio.Event()
        self.cause = ""
        """Why it has ended."""
        self._stream: Any
        if "@" in login.address:
            stream = self._stream = slixmpp.ClientXMPP(login.address, login.secret)
            stream.ssl_context, stream.enable_direct_tls = login.tls(), False
            if is_loopback(login.host):
                stream.register_plugin("xep_0077")
                stream.add_event_handler("register", self._register)
        else:
            stream = self._stream = slixmpp.ComponentXMPP(login.address, login.secret)
            stream.enable_direct_tls = False
        self._parse, stream._spawn_event = stream._spawn_event, self._take
        for event, handler in {
            "session_start": self._started,
            "connection_failed": lambda error: self.abort(str(error)),
            "ssl_invalid_chain": lambda error: self.abort(_explained(error)),
            "failed_all_auth": self._refused,
            "stream_error": self._stream_error,
            "disconnected": lambda why: self.abort(_explained(why)),
        }.items():
            stream.add_event_handler(event, handler)

    @property
    def resource(self) -> str:
        return str(self._stream.boundjid.resource)

    @property
    def _in_the_clear(self) -> bool:
        transport = self._stream.transport
        account = "@" in self._login.address
        return account and transport is not None and not transport.get_extra_info("ssl_object")

    def _started(self, event: object) -> None:
        """slixmpp goes on without TLS if the server asks for no login."""
        if self._in_the_clear:
            self.abort(_NO_TLS)
        self._open.set()

    def _refused(self, event: object) -> None:
        self.abort(_NO_TLS if self._in_the_clear else "the account or its password was refused")

    def _stream_error(self, error: Any) -> None:
        if error["condition"] == "undefined-condition" and self._in_the_clear:
            self.abort(_NO_TLS)  # as Prosody says it
        self.abort(f"{error['condition']} {error['text']}".strip())

    async def _register(self, form: object) -> None:
        """SPADE's embedded server begins with no accounts, and its agents make their own."""
        from slixmpp.exceptions import XMPPError

        request = self._stream.Iq(stype="set")
        request["register"]["username"] = self._stream.boundjid.user
        request["register"]["password"] = self._login.secret
        with contextlib.suppress(XMPPError):  # it exists, or else the login will say why not
            await request.send()

    async def open(self) -> None:
        """Log in, or raise `ConnectionError` with the cause."""
        login = self._login
        self._stream.connect(login.host, login.port)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LOGIN):
                await self._open.wait()
        if not self._open.is_set():
            self.abort(f"no login within {_LOGIN:g} s")
        if self.cause:
            where = f"the XMPP server at {login.host}:{login.port}"
            raise ConnectionError(f"{login.address} cannot log in to {where}: {self.cause}")

    def _take(self, stanza: Element) -> None:
        try:
            if not (self._open.is_set() and self._receive(stanza)):
                self._parse(stanza)
        except Exception:  # one stanza must not cost every agent its connection
            log.exception("cannot handle a stanza from %r", stanza.get("from"))

    def write(self, data: bytes) -> None:
        transport = self._stream.transport
        if transport is not None and not transport.is_closing():
            transport.write(data)

    async def ended(self) -> None:
        await self._ended.wait()

    def abort(self, cause: str) -> None:
        if not self.cause:
            self.cause = cause
            self._open.set()
            self._ended.set()
            stream = self._stream
            stream.cancel_connection_attempt()
            asyncio.get_running_loop().call_soon(stream.cancel_connection_attempt)  # its retry
            stream.abort()
            if stream._run_out_filters is not None:
                stream._run_out_filters.cancel()

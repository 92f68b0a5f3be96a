"""The gateway: an HTTP server for what comes in, and routes for what goes out."""

import asyncio
import contextlib
import ipaddress
import socket
import ssl
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

from adsum.acl import AID, string
from adsum.acl import envelope as envelopes
from adsum.acl.errors import MAX_SIZE, ParseError, excerpt
from adsum.acl.times import write_utc
from adsum.kernel.mail import Mail
from adsum.runtime import Platform
from adsum.services.federation import Federation
from adsum.transport.fipa_http.client import Address
from adsum.transport.fipa_http.framing import Refusal, RequestHead, join, split
from adsum.transport.fipa_http.peers import Peers, Url, read_url
from adsum.transport.fipa_http.route import Post, Route
from adsum.transport.fipa_http.server import Receipt, Session
from adsum.transport.foreign import Border, Impostor
from adsum.transport.listening import listen, server_tls
from adsum_ontologies.management import APService

MTP = "fipa.mts.mtp.http.std"

_DRAIN = 2.0
_KEPT = 1024
_SHORT = 2048


class FipaHttp:
    """FIPA's HTTP transport: `gateway = await platform.use(FipaHttp(platform, 7778))`.

    Posts go only to loopback and to `peers`, each a `URL` or a `PLATFORM=URL`. The DF federates
    with that of each platform in `federate`, given as `PLATFORM=URL` or by a peer's name.
    `addresses` are the URLs to give out, if not the one listened on. `ca` is a file of
    certificates to trust in place of the system's.
    """

    def __init__(
        self,
        platform: Platform,
        port: int = 0,
        *,
        host: str = "127.0.0.1",
        peers: Iterable[str] = (),
        federate: Iterable[str] = (),
        addresses: Iterable[str] = (),
        certificate: str | Path | None = None,
        key: str | Path | None = None,
        ca: str | Path | None = None,
        behind_proxy: bool = False,
    ) -> None:
        self._platform = platform
        self._router = platform.node.router
        self.peers = Peers(_several(peers))
        self._partners = [self._partner(one) for one in _several(federate)]
        self._given = tuple(map(_own_url, _several(addresses)))
        self._tls = server_tls(certificate, key)
        self._trust = cache(lambda: _client_tls(ca))
        if ca is not None:
            self._trust()
        self._where = host, port
        self._exposed = behind_proxy or self._tls is not None
        self._routes: dict[str, Route] = {}
        self._addresses: dict[Url, Address] = {}
        self._sessions: set[Session] = set()
        self._drained: asyncio.Event | None = None

    def _partner(self, partner: str) -> str:
        name = self.peers.add(partner) if "://" in partner else partner.rpartition("@")[2]
        if not name or not self.peers.urls_of(f"df@{name}"):
            raise ValueError(
                f"cannot federate with {excerpt(partner, 80)!r}: write PLATFORM=URL,"
                " such as jade=http://127.0.0.1:7778/acc"
            )
        if name.lower() == self._router.platform.lower():
            raise ValueError(f"both platforms are named {name!r}; give this one another --name")
        return name

    async def __aenter__(self) -> Self:
        router = self._router
        listener = listen(*self._where, exposed=self._exposed, option="--fipa-http")
        bound, self.port = listener.getsockname()[:2]
        host = (
            socket.gethostname() if ipaddress.ip_address(bound).is_unspecified else self._where[0]
        )
        authority = f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"
        urls = self._given or (_own_url(f"{'https' if self._tls else 'http'}://{authority}/acc"),)
        self.addresses = tuple(url.text for url in urls)
        self.url = self.addresses[0]
        self._hosts = {host.lower(), "localhost", *(url.host for url in urls)}
        self._known_host = ""
        self.border = Border(router)
        self._server = await router.scheduler.loop.create_server(
            lambda: Session(self._receive, self._sessions), sock=listener, ssl=self._tls
        )
        self._service = APService(name=MTP, type=MTP, addresses=self.addresses)
        self._platform.transports.append(self._service)
        router.addresses += self.addresses
        router.finders.append(self._find)
        self.federation = Federation(self._platform.node, self._platform.directory)
        for name in self._partners:
            self.federation.join(AID(f"df@{name}"))
        return self

    async def __aexit__(self, *exception: object) -> None:
        router = self._router
        await self.federation.leave()
        self.border.close()
        if any(route.box for route in self._routes.values()):
            self._drained = asyncio.Event()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_DRAIN):
                    await self._drained.wait()
        self._server.close()
        router.finders.remove(self._find)
        router.addresses = tuple(url for url in router.addresses if url not in self.addresses)
        self._platform.transports.remove(self._service)
        for route in list(self._routes.values()):
            route.close()
        for address in self._addresses.values():
            for link in list(address.links):
                link.close(None)
        for session in list(self._sessions):
            session.close()
        await asyncio.sleep(0)

    # Outwards

    def _find(self, name: str) -> Route | None:
        route = self._routes.get(name.lower())
        if route is None:
            if "@" not in name or not self.peers.urls_of(name):
                return None
            if len(self._routes) % _KEPT == _KEPT - 1:
                self._routes = {key: kept for key, kept in self._routes.items() if kept.box}
            route = self._routes[name.lower()] = Route(self, str(name))
        return route

    def prepare(self, mail: Mail) -> Post | None:
        """A mail as a request. If it cannot be one, its sender is told."""
        known = self.peers.urls_of(mail.to)
        urls = self.peers.allowed(known)
        if not urls:
            places = ", ".join(url.text for url in known)
            fault = f"is at {places}, which is not a listed peer" if known else "has no address"
            text = f"{mail.to} {fault}; name its platform with --fipa-peer"
            self.border.undeliverable(mail, text)
            return None
        try:
            message = self.border.outgoing(mail)
            if message is None:
                return None
            payload = string.encode(message).encode()
            if len(payload) > MAX_SIZE:
                raise ValueError(f"it has {len(payload):,} bytes, and the limit is {MAX_SIZE:,}")
            envelope = _envelope(mail.to, urls, message.sender, self._router.addresses)
            filled = envelope % (len(payload), _date(int(time.time())))
            return Post(mail, urls, join(filled, payload))
        except (TypeError, ValueError) as error:
            self.border.unwritable(mail, f"cannot send this to {mail.to}: {error}")
            return None

    def address(self, url: Url) -> Address:
        address = self._addresses.get(url)
        if address is None:
            if len(self._addresses) % _KEPT == _KEPT - 1:
                self._addresses = {a.url: a for a in self._addresses.values() if not a.unused}
            address = self._addresses[url] = Address(url, self._trust)
        return address

    def idle(self, route: Route) -> None:
        if self._drained is not None and not any(one.box for one in self._routes.values()):
            self._drained.set()

    # Inwards

    def _receive(self, head: RequestHead, body: bytes, receipt: Receipt) -> None:
        if head.host != self._known_host:
            self._check_host(head.host)
        written, payload = split(body, head.delimiter)
        try:
            read = _read_short_envelope if len(written) < _SHORT else envelopes.decode
            envelope = read(written)
        except ParseError as error:
            raise Refusal(400, f"the envelope cannot be read: {error}") from None
        try:
            message = envelope.open(payload)
        except ParseError as error:
            text = f"the message cannot be read: {error}"
            for receiver in envelope.receivers[:1]:
                self.border.unreadable(envelope.sender or "unknown@", receiver, payload, text)
            raise Refusal(400, text) from None
        sender, receivers = message.sender or envelope.sender, envelope.receivers
        if sender is None or not (receivers := receivers or message.receiver):
            raise Refusal(400, "the message needs a sender and a receiver")
        if not sender.addresses and envelope.sender is not None:
            sender = AID(sender, envelope.sender.addresses, sender.resolvers, sender.user_defined)
        self.peers.learn(sender)
        try:
            for receiver in dict.fromkeys(receivers):
                receipt.owed += 1
                self.border.incoming(message, sender, receiver, receipt.settle)
        except Impostor as error:
            raise Refusal(403, str(error)) from None
        except ValueError as error:  # text that is over the limit once it is UTF-8
            raise Refusal(413, str(error)) from None

    def _check_host(self, authority: str) -> None:
        """A name that is not ours is how a web page would reach a private port."""
        url = read_url(f"http://{authority}")
        if authority and (url is None or not (url.host in self._hosts or _is_address(url.host))):
            text = f"this gateway is not {excerpt(authority)!r}; name it with --fipa-address"
            raise Refusal(403, text)
        self._known_host = authority


@lru_cache(maxsize=_KEPT)
def _envelope(to: str, urls: tuple[Url, ...], sender: str, addresses: tuple[str, ...]) -> bytes:
    """The envelope between two agents, as a format that takes the length and the date."""
    receiver, epoch = AID(to, [url.text for url in urls]), datetime.fromtimestamp(0, UTC)
    envelope = envelopes.Envelope(
        (receiver,), AID(sender, addresses), epoch, 0, payload_encoding="UTF-8"
    )
    written = envelopes.encode(envelope).replace(b"%", b"%%")
    written = written.replace(b"<payload-length>0<", b"<payload-length>%d<")
    return written.replace(b"<date>%b<" % _date(0), b"<date>%b<")


@lru_cache(maxsize=2)
def _date(seconds: int) -> bytes:
    """Whole seconds, so that envelopes recur and their reader need not parse each."""
    return write_utc(datetime.fromtimestamp(seconds, UTC)).encode()


_read_short_envelope = lru_cache(maxsize=_KEPT)(envelopes.decode)


def _several(given: Iterable[str]) -> Iterable[str]:
    return (given,) if isinstance(given, str) else given


def _is_address(host: str) -> bool:
    try:
        return bool(ipaddress.ip_address(host).version)
    except ValueError:
        return False


def _own_url(text: str) -> Url:
    url = read_url(text)
    if url is None:
        raise ValueError(f"{excerpt(text, 80)!r} is not a URL such as https://example.org:7778/acc")
    return url


def _client_tls(ca: str | Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca)
    except OSError as error:
        raise OSError(f"{ca} must be a file of PEM certificates: {error.strerror}") from None

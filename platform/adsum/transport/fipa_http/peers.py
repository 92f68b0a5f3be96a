"""Where foreign agents are, and which of those places may be posted to."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from adsum.acl import AID
from adsum.acl.errors import excerpt
from adsum.transport.listening import is_loopback

_PRINTABLE = re.compile(r"[!-~]{1,2048}")
_ADDRESSES = 8
_LEARNT = 10_000


class Url(NamedTuple):
    text: str
    authority: str
    tls: bool
    host: str
    port: int

    @property
    def origin(self) -> tuple[bool, str, int]:
        return self.tls, self.host, self.port


@lru_cache(maxsize=1024)
def read_url(text: str) -> Url | None:
    """The parts of an HTTP address; `None` for any other."""
    if not _PRINTABLE.fullmatch(text):
        return None
    try:
        parts = urlsplit(text)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        return None
    tls = parts.scheme == "https"
    port = (443 if tls else 80) if port is None else port
    return Url(text, parts.netloc, tls, parts.hostname, port)


class Peers:
    """The operator's list, and the addresses that senders have given for themselves."""

    def __init__(self, listed: Iterable[str] = ()) -> None:
        self._origins: set[tuple[bool, str, int]] = set()
        self._listed: dict[str, tuple[str, ...]] = {}
        self._learnt: dict[str, tuple[str, ...]] = {}
        self.allowed = lru_cache(maxsize=1024)(self._allowed)
        for peer in listed:
            self.add(peer)

    def add(self, peer: str) -> str:
        """Allow `URL`, or `PLATFORM=URL`, which also says where that platform is. Give its name."""
        name, _, text = ("", "", peer) if read_url(peer) else peer.partition("=")
        url = read_url(text.strip())
        if url is None:
            raise ValueError(
                f"{excerpt(peer, 80)!r} is not a peer: write PLATFORM=URL,"
                " such as jade=http://127.0.0.1:7778/acc"
            )
        self._origins.add(url.origin)
        self.allowed.cache_clear()
        if name := name.strip().rpartition("@")[2]:
            known = self._listed.get(name.lower(), ())
            self._listed[name.lower()] = tuple(dict.fromkeys((*known, url.text)))
        return name

    def _allowed(self, urls: tuple[Url, ...]) -> tuple[Url, ...]:
        return tuple(url for url in urls if is_loopback(url.host) or url.origin in self._origins)

    def learn(self, sender: AID) -> None:
        """Note where a sender's platform is, so that its agents can be reached by name alone."""
        platform, learnt = sender.platform.lower(), self._learnt
        if sender.addresses and learnt.get(platform) != sender.addresses:
            usable = (url.text for url in self.allowed(_http(sender.addresses[:_ADDRESSES])))
            if len(platform) < 256 and (addresses := tuple(usable)):
                learnt[platform] = addresses
                if len(learnt) > _LEARNT:
                    del learnt[next(iter(learnt))]

    def urls_of(self, name: str) -> tuple[Url, ...]:
        """An agent's own addresses and then its platform's, best first, allowed or not."""
        own = name.addresses if isinstance(name, AID) else ()
        platform = name.partition("@")[2].lower()
        others = self._listed.get(platform) or (() if own else self._learnt.get(platform, ()))
        return _http(own[:_ADDRESSES] + others)


@lru_cache(maxsize=1024)
def _http(addresses: tuple[str, ...]) -> tuple[Url, ...]:
    return tuple(filter(None, map(read_url, dict.fromkeys(addresses[: 2 * _ADDRESSES]))))

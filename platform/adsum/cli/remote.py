"""A running platform as the commands reach it: over HTTP, with the standard library."""

import http.client
import os
import ssl
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import msgspec

from adsum.web.folder import CERTIFICATE, TOKEN, address_in, data_folder

_CONNECTING = 10.0
_VERBS = {"refuse": " refused", "not-understood": " did not understand", "failure": " failed"}
_NULL = msgspec.Raw(b"null")


class Declined(ValueError):
    """The platform or an agent said no."""

    def __init__(self, code: str, text: str) -> None:
        super().__init__(text)
        self.code = code


class Event(msgspec.Struct):
    """One answer to an ask. One that says no has a `code`."""

    act: str = ""
    content: msgspec.Raw = _NULL
    acl: str = ""
    agent: str = ""
    code: str = ""
    text: str = ""

    @property
    def value(self) -> Any:
        return msgspec.json.decode(self.content)

    @property
    def fault(self) -> str:
        return f"{self.agent}{_VERBS.get(self.act, '')}: {self.text}" if self.agent else self.text


def find_token() -> str:
    """`ADSUM_TOKEN`, or else the token in the platform's folder."""
    path = data_folder() / TOKEN
    token = os.environ.get("ADSUM_TOKEN", "").strip()
    if not token and not path.exists():
        raise OSError(f"there is no token: ADSUM_TOKEN is not set, and {path} does not exist")
    token = token or path.read_text().strip()
    if not (token.isascii() and token.isprintable()):
        raise ValueError("the token has characters that no token has; check ADSUM_TOKEN")
    return token


class Remote:
    """The platform at `ADSUM_URL`, or else the one whose folder is `ADSUM_DATA`."""

    def __init__(self) -> None:
        folder = data_folder()
        url = os.environ.get("ADSUM_URL", "").strip()
        if not (found := url or address_in(folder)):
            raise OSError(
                f"no platform is running in {folder.absolute()}; start one with `adsum up`,"
                " or set ADSUM_DATA, or ADSUM_URL and ADSUM_TOKEN"
            )
        self.url = found.rstrip("/")
        self._parts = urlsplit(self.url)
        if self._parts.scheme not in ("http", "https") or not self._parts.hostname:
            raise ValueError(f"ADSUM_URL must begin with http:// or https://, unlike {self.url!r}")
        self.headers = {"Authorization": f"Bearer {find_token()}"}
        self.tls: ssl.SSLContext | None = None
        if self._parts.scheme == "https" and url:
            self.tls = ssl.create_default_context()
        elif self._parts.scheme == "https":  # trust only the platform's own, whatever it names
            self.tls = ssl.create_default_context(cafile=folder / CERTIFICATE)
            self.tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            self.tls.check_hostname = False

    def _connect(self) -> http.client.HTTPConnection:
        host, port = self._parts.hostname or "", self._parts.port
        connection = (
            http.client.HTTPSConnection(host, port, timeout=_CONNECTING, context=self.tls)
            if self.tls
            else http.client.HTTPConnection(host, port, timeout=_CONNECTING)
        )
        try:
            connection.connect()
        except ssl.SSLCertVerificationError as error:
            raise OSError(
                f"the certificate of {self.url} is not trusted ({error.verify_message});"
                " SSL_CERT_FILE names a private authority's"
            ) from None
        except OSError as error:
            cause = error.strerror or error
            raise OSError(f"no platform answers at {self.url}: {cause}") from None
        connection.sock.settimeout(None)  # the platform keeps the deadlines
        return connection

    @contextmanager
    def open(
        self,
        method: str,
        *path: str,
        body: bytes | Iterable[bytes] | None = None,
        query: Mapping[str, Any] | None = None,
    ) -> Iterator[http.client.HTTPResponse]:
        """A successful response from under /api. Leaving early cancels the request."""
        given = {key: value for key, value in (query or {}).items() if value is not None}
        steps = "/".join(quote(step, safe="") for step in path)
        target = f"{self._parts.path}/api/{steps}?{urlencode(given, doseq=True)}"
        connection = self._connect()
        try:
            headers = {**self.headers, "Accept": "application/x-ndjson"}
            with suppress(BrokenPipeError):  # a refusal may come before all is sent
                connection.request(method, target, body, headers)
            response = connection.getresponse()
            if response.status >= 300:
                raise self._refusal(response)
            yield response
        except http.client.HTTPException, ConnectionResetError:
            outcome = "" if method == "GET" else ", so the outcome is unknown"
            raise OSError(f"the connection to {self.url} was lost{outcome}") from None
        finally:
            connection.close()

    def _refusal(self, response: http.client.HTTPResponse) -> Declined:
        try:
            said = msgspec.json.decode(response.read(), type=Event)
        except msgspec.DecodeError:
            said = Event()
        text = said.text or f"{self.url} answered {response.status} {response.reason}"
        return Declined(said.code, text)

    def lines(self, method: str, *path: str, **request: Any) -> Iterator[bytes]:
        """The lines of a response as they come. Raises if the stream breaks off."""
        with self.open(method, *path, **request) as response:
            parts: list[bytes] = []
            while chunk := response.read1(1 << 20):
                *whole, rest = chunk.split(b"\n")
                for end in whole:
                    yield b"".join((*parts, end))
                    parts = []
                parts.append(rest)

    def answers(
        self, agent: str, action: str, body: bytes | Iterable[bytes], **query: Any
    ) -> Iterator[Event]:
        """Each answer to an ask. One that says no is raised."""
        for line in self.lines("POST", "agents", agent, action, body=body, query=query):
            event = msgspec.json.decode(line, type=Event)
            if event.code:
                raise Declined(event.code, event.fault)
            yield event

    def ask(self, agent: str, action: str, /, **fields: Any) -> Any:
        """The result of a request, as JSON data."""
        body = msgspec.json.encode({k: v for k, v in fields.items() if v is not None})
        return list(self.answers(agent, action, body, act="request"))[-1].value

    def manual(self, agent: str) -> dict[str, Any]:
        """What an agent understands. Nothing is known of one that is foreign or out of reach."""
        try:
            manual: dict[str, Any] = self.ask("ams", "describe", agent=agent)
        except Declined as declined:
            if declined.code in ("bad-token", "unknown-host"):
                raise
            return {"handlers": []}
        return manual

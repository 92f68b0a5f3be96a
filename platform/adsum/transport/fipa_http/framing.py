"""The bytes of a post and of its response. No I/O.

An HTTP library does not fit here: JADE's responses have no length and leave the connection
open, and its requests bend MIME.
"""

import re
import secrets
from functools import lru_cache
from http import HTTPStatus
from typing import NamedTuple

from adsum.acl.errors import MAX_SIZE
from adsum.transport.fipa_http.peers import Url

MAX_HEAD = 16 << 10
MAX_ENVELOPE = 64 << 10
MAX_BODY = MAX_SIZE + MAX_ENVELOPE
PRODUCT = "Adsum"

END_OF_HEAD = re.compile(rb"\n\r?\n")

_REQUEST_LINE = re.compile(r"(\S+) +\S+ +HTTP/1\.([01])", re.IGNORECASE)
_STATUS_LINE = re.compile(r"HTTP/1\.([01]) +([0-9]{3})(?: .*)?")
_BOUNDARY = re.compile(r'boundary *= *(?:"([^"]{1,200})"|([^\s;"]{1,200}))', re.IGNORECASE)
_FOLD = re.compile(r"\r?\n[ \t]+")
_PART_HEAD = re.compile(rb"[ \t]*+\r?\n(?:[\w-]++:[^\n]*+\n(?:[ \t][^\n]*+\n)*+)*+(?:\r?\n)?")
_CHUNK = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,8})(?:[; ][^\n]{0,200})?\r?\n")
_BLANK = re.compile(rb"[\r\n]*")
_USUAL_BOUNDARY = secrets.token_hex(12).encode()


class Refusal(Exception):
    """A request that gets an error status."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


_TOO_LARGE = 413, f"a message may have {MAX_SIZE:,} bytes, and its envelope {MAX_ENVELOPE:,}"


class RequestHead(NamedTuple):
    host: str
    delimiter: bytes
    length: int | None
    chunked: bool
    keep_alive: bool
    expects: bool
    adsum: bool


class ResponseHead(NamedTuple):
    status: int
    length: int | None
    keep_alive: bool
    adsum: bool


def _fields(head: bytes) -> tuple[str, dict[str, str]]:
    first, *lines = _FOLD.sub(" ", head.decode("latin-1")).strip().split("\n")
    fields: dict[str, str] = {}
    for line in lines:
        name, _, value = line.partition(":")
        name, value = name.strip().lower(), value.strip()
        fields[name] = f"{fields[name]}, {value}" if name in fields else value
    return first.strip(), fields


def _length(fields: dict[str, str]) -> int | None:
    given = fields.get("content-length")
    if given is None or "transfer-encoding" in fields:
        return None
    if not given.isdecimal() or len(given) > 18:
        raise Refusal(400, "Content-Length is not a number")
    return int(given)


def _keeps_alive(version: str, fields: dict[str, str]) -> bool:
    said = fields.get("connection", "").lower()
    return "close" not in said and (version == "1" or "keep-alive" in said)


@lru_cache(maxsize=512)
def read_request_head(head: bytes) -> RequestHead:
    line, fields = _fields(head)
    start = _REQUEST_LINE.fullmatch(line)
    if start is None:
        raise Refusal(400, "this is not an HTTP/1.1 request")
    if start[1].upper() != "POST":
        raise Refusal(405, "this is a FIPA message transport, which takes only POST")
    if "origin" in fields:
        raise Refusal(403, "web pages may not post here")
    length = _length(fields)
    if length is not None and length > MAX_BODY:
        raise Refusal(*_TOO_LARGE)
    kind = fields.get("content-type", "")
    boundary = _BOUNDARY.search(kind)
    if boundary is None or not kind.lower().startswith("multipart/mixed"):
        raise Refusal(415, "the Content-Type must be multipart/mixed, with a boundary")
    coding = fields.get("transfer-encoding", "").lower()
    if coding not in ("", "chunked"):
        raise Refusal(400, "the only Transfer-Encoding taken is chunked")
    return RequestHead(
        fields.get("host", ""),
        b"--" + (boundary[1] or boundary[2]).encode("latin-1"),
        length,
        bool(coding),
        _keeps_alive(start[2], fields),
        "expect" in fields,
        fields.get("user-agent") == PRODUCT,
    )


@lru_cache(maxsize=64)
def read_response_head(head: bytes) -> ResponseHead:
    line, fields = _fields(head)
    start = _STATUS_LINE.fullmatch(line)
    if start is None:
        raise Refusal(502, "its answer is not HTTP")
    length = 0 if start[2] == "204" else _length(fields)
    # JADE says keep-alive, gives no length, and ends its body with the line.
    framed = length is not None or ("connection" in fields and "transfer-encoding" not in fields)
    keep_alive = framed and _keeps_alive(start[1], fields)
    return ResponseHead(int(start[2]), length, keep_alive, fields.get("server") == PRODUCT)


class Requests:
    """Cuts a stream into requests, looking at each byte a bounded number of times."""

    def __init__(self) -> None:
        self.head: RequestHead | None = None
        """That of the request whose body is awaited."""
        self._buffer = bytearray()
        self._searched = 0
        self._chunks = bytearray()
        self._last_chunk = False

    @property
    def partial(self) -> bool:
        return self.head is not None or bool(self._buffer)

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next(self) -> tuple[RequestHead, bytes] | None:
        """The next whole request, if there is one. Raises `Refusal`."""
        buffer = self._buffer
        if self.head is None:
            if buffer[:1] in b"\r\n":  # JADE sends a line end after each body.
                del buffer[: _BLANK.match(buffer).end()]  # type: ignore[union-attr]
            end = END_OF_HEAD.search(buffer, max(self._searched - 2, 0), MAX_HEAD)
            if end is None:
                self._searched = len(buffer)
                if len(buffer) >= MAX_HEAD:
                    raise Refusal(431, f"the header is over {MAX_HEAD:,} bytes")
                return None
            self.head = read_request_head(self._take(end.end()))
        head = self.head
        if head.length is not None:
            body = self._take(head.length) if len(buffer) >= head.length else None
        else:
            body = self._dechunk() if head.chunked else self._until(b"\n%b--" % head.delimiter)
        if body is None:
            return None
        self.head = None
        return head, body

    def _take(self, count: int) -> bytes:
        taken = bytes(self._buffer[:count])
        del self._buffer[:count]
        self._searched = 0
        return taken

    def _until(self, mark: bytes) -> bytes | None:
        found = self._buffer.find(mark, max(self._searched - len(mark), 0), MAX_BODY)
        if found >= 0:
            return self._take(found + len(mark))
        self._searched = len(self._buffer)
        if self._searched > MAX_BODY:
            raise Refusal(*_TOO_LARGE)
        return None

    def _dechunk(self) -> bytes | None:
        buffer = self._buffer
        while not self._last_chunk:
            line = _CHUNK.match(buffer)
            if line is None:
                if len(buffer) > 256 or buffer.find(b"\n", 2) >= 0:
                    raise Refusal(400, "a chunk has no size")
                return None
            size, start = int(line[1], 16), line.end()
            if len(self._chunks) + size > MAX_BODY:
                raise Refusal(*_TOO_LARGE)
            if len(buffer) < start + size:
                return None
            self._last_chunk = size == 0
            self._chunks += buffer[start : start + size]
            del buffer[: start + size - 2 * self._last_chunk]
        if self._until(b"\r\n\r\n") is None:
            return None
        body, self._chunks, self._last_chunk = bytes(self._chunks), bytearray(), False
        return body


def split(body: bytes, delimiter: bytes) -> tuple[bytes, bytes]:
    """The envelope and the payload of a multipart body. Raises `Refusal`."""
    parts = (b"\n" + body).split(b"\n" + delimiter, 3)
    if len(parts) != 4 or not parts[3].startswith(b"--"):
        raise Refusal(400, "the body must have two parts, the envelope and the message")
    envelope, payload = _content(parts[1]), _content(parts[2])
    if len(envelope) > MAX_ENVELOPE or len(payload) > MAX_SIZE:
        raise Refusal(*_TOO_LARGE)
    return envelope, payload


def _content(part: bytes) -> bytes:
    head = _PART_HEAD.match(part)
    return part[head.end() if head else 0 : -1 if part.endswith(b"\r") else None]


def join(envelope: bytes, payload: bytes) -> bytes:
    """A request from its `Content-Type` on, in the one layout that JADE reads."""
    boundary = _USUAL_BOUNDARY
    while boundary in payload or boundary in envelope:
        boundary = secrets.token_hex(12).encode()
    body = (
        b"--%b\r\nContent-Type: application/xml\r\n\r\n%b\r\n"
        b"--%b\r\nContent-Type: application/text\r\n\r\n%b\r\n--%b--\r\n"
    ) % (boundary, envelope, boundary, payload, boundary)
    head = b'Content-Type: multipart/mixed; boundary="%b"\r\nContent-Length: %d\r\n\r\n%b'
    return head % (boundary, len(body), body)


def request_start(url: Url) -> bytes:
    """What goes before the bytes of `join`."""
    return (
        f"POST {url.text} HTTP/1.1\r\nHost: {url.authority}\r\nCache-Control: no-cache\r\n"
        f"Mime-Version: 1.0\r\nUser-Agent: {PRODUCT}\r\nConnection: Keep-Alive\r\n"
    ).encode()


def response(status: int = 200, text: str = "", *, keep_alive: bool = True) -> bytes:
    """JADE needs exactly this spelling of Keep-Alive, and no body that lacks a last CRLF."""
    body = f"{' '.join(text.split())}\r\n".encode(errors="replace") if text else b""
    lines = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}", f"Server: {PRODUCT}"]
    if body:
        lines += ["Content-Type: text/plain; charset=utf-8", "X-Content-Type-Options: nosniff"]
    if status == 405:
        lines.append("Allow: POST")
    lines.append(f"Content-Length: {len(body)}")
    lines.append(f"Connection: {'Keep-Alive' if keep_alive else 'close'}")
    return "\r\n".join((*lines, "", "")).encode() + body

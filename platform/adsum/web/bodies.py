"""Reads requests within the limits, and writes streams of JSON lines."""

import math
from typing import Any

import msgspec
from aiohttp import web

from adsum.acl.errors import TOO_DEEP
from adsum.web.guard import Denied
from adsum.web.limits import too_deep

LINES = "application/x-ndjson"

_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])


async def read_body(request: web.Request, limit: int) -> bytes:
    refusal = Denied(413, "too-large", f"the request is over the size limit of {limit:,} bytes")
    if (request.content_length or 0) > limit:
        raise refusal
    if "Content-Encoding" in request.headers:
        raise Denied(415, "compressed", "a request cannot be compressed")
    chunks, size = [], 0
    async for chunk in request.content.iter_any():
        chunks.append(chunk)
        size += len(chunk)
        if size > limit:
            raise refusal
    return b"".join(chunks)


def checked_object(json: bytes) -> bytes:
    """JSON that is one object, and not too deep. Nothing at all is an empty object."""
    json = json.removeprefix(b"\xef\xbb\xbf")
    if too_deep(json):
        raise Denied(400, "too-deep", f"the content is {TOO_DEEP}")
    try:
        _OBJECT.decode(json or b"{}")
        if not json.isascii():
            json.decode()
    except ValueError as error:
        raise Denied(400, "bad-json", f"the content must be a JSON object: {error}") from None
    return json or b"{}"


def seconds(request: web.Request, name: str, default: float) -> float:
    """A time from the query string."""
    try:
        value = float(request.query.get(name, default))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise Denied(400, "bad-parameter", f"{name} must be a number of seconds above 0")
    return value


class Lines(web.StreamResponse):
    """A response with one JSON value on each line, sent as they come."""

    def __init__(self) -> None:
        headers = {"Content-Type": LINES, "Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        super().__init__(headers=headers)

    async def send(self, *values: Any) -> None:
        await self.write(b"".join(msgspec.json.encode(value) + b"\n" for value in values))

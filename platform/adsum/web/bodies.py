"""Reads requests within the limits, and writes streams of JSON lines."""

import asyncio
import codecs
import math
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

import msgspec
from aiohttp import web

from adsum.acl.errors import TOO_DEEP
from adsum.kernel.mail import Packed
from adsum.runtime import Platform
from adsum.web.guard import Denied
from adsum.web.limits import STALL, too_deep
from adsum_ontologies.concept import TYPE_KEY, namesakes

LINES = "application/x-ndjson"

_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])


async def read_body(request: web.Request, limit: int) -> bytes:
    refusal = Denied(413, "too-large", f"the request is over the size limit of {limit:,} bytes")
    if (request.content_length or 0) > limit:
        raise refusal
    if "Content-Encoding" in request.headers:
        raise Denied(415, "compressed", "a request cannot be compressed")
    chunks, size = [], 0
    while chunk := await _next_chunk(request):
        chunks.append(chunk)
        size += len(chunk)
        if size > limit:
            raise refusal
    return b"".join(chunks)


async def _next_chunk(request: web.Request) -> bytes:
    """aiohttp itself would wait for ever, and answer a malformed body with 500."""
    try:
        async with asyncio.timeout(STALL):
            return await request.content.readany()
    except TimeoutError:
        raise Denied(408, "stalled", f"the request's body paused for {STALL:g} s") from None
    except web.RequestPayloadError:
        raise Denied(400, "bad-body", "the request's body is malformed") from None


def packed(json: bytes, concept: str) -> Packed:
    """Content from the JSON object of its fields. Nothing at all is an empty object."""
    json = json.removeprefix(codecs.BOM_UTF8) or b"{}"
    if too_deep(json):
        raise Denied(400, "too-deep", f"the content is {TOO_DEEP}")
    try:
        fields = _OBJECT.decode(json)
        if not json.isascii():
            json.decode()
    except ValueError as error:
        raise Denied(400, "bad-json", f"the content must be a JSON object: {error}") from None
    if TYPE_KEY not in fields:
        start = msgspec.json.encode({TYPE_KEY: concept})[:-1] + (b"," if fields else b"")
        json = b"".join((start, memoryview(json)[json.index(b"{") + 1 :]))
    elif msgspec.json.decode(fields[TYPE_KEY]) != concept:
        raise Denied(400, "bad-json", f"the content's {TYPE_KEY} is not {concept}")
    known = {kind.__ontology__ for kind in namesakes(concept)}
    return Packed(json, concept, known.pop() if len(known) == 1 else None)


def seconds(request: web.Request, name: str, default: float) -> float:
    """A time from the query string."""
    try:
        value = float(request.query.get(name, default))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise Denied(400, "bad-parameter", f"{name} must be a number of seconds above 0")
    return value


async def flushed(platform: Platform) -> None:
    """Await this before an answer or a confirmation leaves: what caused it is then on disk."""
    try:
        await platform.flush()
    except OSError as error:
        raise Denied(507, "storage-failed", f"{error}; the outcome is unknown") from None


async def stream(request: web.Request, values: AsyncGenerator[Any]) -> web.StreamResponse:
    """Send each value as a line of JSON as it comes. A refusal midway is the last line."""
    headers = {"Content-Type": LINES, "Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    response = web.StreamResponse(headers=headers)
    await response.prepare(request)
    async with aclosing(values):
        try:
            async for value in values:
                await response.write(msgspec.json.encode(value) + b"\n")
        except Denied as denied:
            await response.write(msgspec.json.encode(denied.body) + b"\n")
    return response

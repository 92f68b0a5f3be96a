"""How long the codecs take on ordinary messages, and how parsing time grows with size.

`python -m benchmarks.acl.speed ordinary`, or `growth`, which fails if a parser is not linear.
"""

import sys
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from adsum.acl import AID, Message, bitefficient, content, envelope, json, sl, string, xml
from adsum.acl.errors import MAX_SIZE, ParseError
from adsum_ontologies import Action
from adsum_ontologies.management import DFAgentDescription, Search, ServiceDescription
from benchmarks.common import best, duration, header, row

SIZES = (MAX_SIZE // 64, MAX_SIZE // 8, MAX_SIZE)
WORST_GROWTH = 4
"""Time for each byte may grow this much over a 64-fold size; a quadratic parser's grows 64-fold."""

XML_AID = b'<receiver><agent-identifier><name id="bob@p"/></agent-identifier></receiver>'
XML_START, XML_END = b'<fipa-message act="inform">', b"</fipa-message>"


def parse_sl(data: bytes) -> object:
    return sl.parse(data.decode())


# A parser, then the start, the repeated part and the end of its input.
SHAPES: dict[str, tuple[Callable[[bytes], object], bytes, bytes, bytes]] = {
    "string, long content": (string.decode, b'(inform :content "', b'say \\"hi\\" ', b'")'),
    "string, receivers": (string.decode, b"(inform :receiver (set ", b"bob@p ", b"))"),
    "string, expression": (string.decode, b"(inform :content (", b'(a "b") ', b"))"),
    "string, counted": (string.decode, b"(inform ", ':X-a #2"日本 '.encode(), b")"),
    "string, never closed": (string.decode, b'(inform :content "', b'\\" :X-a ', b""),
    "SL, frames": (parse_sl, b"((set ", b'(book :title "a b" :price 12.5) ', b"))"),
    "SL, digits": (parse_sl, b"(", b"1", b"x)"),
    "XML, receivers": (xml.decode, XML_START, XML_AID, XML_END),
    "XML, escapes": (xml.decode, XML_START + b"<content>", b"a&amp;", b"</content>" + XML_END),
    "envelope, ampersands": (
        envelope.decode,
        b"<envelope><params><comments>",
        b"r&d ",
        b"</comments></params></envelope>",
    ),
    "bit-efficient, receivers": (bitefficient.decode, b"\xfa\x10\x08\3", b"\2\x10bob\0\1", b"\1\1"),
    "JSON, receivers": (json.decode, b'{"performative":"a","receiver":[', b'"bob@p",', b'"a"]}'),
}


class Echo(Action[str]):
    text: str


def ordinary() -> dict[str, tuple[Callable[[], Any], Callable[[Any], object]]]:
    """For each job, a function that writes and one that reads the result."""
    alice, bob = (AID(name, "http://127.0.0.1:7778/acc") for name in ("alice@p1", "bob@p2"))
    echo = Echo(text="x" * 64)
    search = Search(template=DFAgentDescription(services=(ServiceDescription(type="selling"),)))
    message = Message(
        "request",
        sender=alice,
        receiver=bob,
        content=content.to_json(echo).decode(),
        language="json",
        protocol="fipa-request",
        conversation_id="c-123456",
        reply_with="r-123456",
    )
    wrapper = envelope.Envelope((bob,), alice, datetime.now(UTC), 400)
    read = partial(content.read_content, language=None, accepted={"echo": Echo, "search": Search})
    write_sl = partial(content.write_content, language="sl", act="request", actor=bob)
    return {
        "message, string": (lambda: string.encode(message).encode(), string.decode),
        "message, XML": (lambda: xml.encode(message).encode(), xml.decode),
        "message, bit-efficient": (partial(bitefficient.encode, message), bitefficient.decode),
        "envelope": (partial(envelope.encode, wrapper), envelope.decode),
        "64-byte action, JSON": (
            partial(content.to_json, echo),
            partial(content.from_json, expected=Echo),
        ),
        "64-byte action, SL": (partial(write_sl, echo), read),
        "DF search, JSON": (
            partial(content.to_json, search),
            partial(content.from_json, expected=Search),
        ),
        "DF search, SL": (partial(write_sl, search), read),
    }


def attempt(parse: Callable[[bytes], object], data: bytes) -> None:
    with suppress(ParseError):
        parse(data)


def print_ordinary() -> None:
    header("Job", "Write", "Read")
    for name, (write, read) in ordinary().items():
        calls = (
            partial(timeit.timeit, one, number=1000) for one in (write, partial(read, write()))
        )
        row(name, *(duration(best(call, 3) / 1000) for call in calls))


def print_growth() -> None:
    """For each parser, the shape of input that costs most at the size limit."""
    worst: dict[str, tuple[float, str, list[float]]] = {}
    for name, (parse, start, part, end) in SHAPES.items():
        per_byte = []
        for size in SIZES:
            data = start + part * ((size - len(start + end)) // len(part)) + end
            times = timeit.repeat(partial(attempt, parse, data), "", time.process_time, 2, 1)
            per_byte.append(min(times) / len(data) * 1e9)
        if per_byte[-1] > WORST_GROWTH * per_byte[0]:
            sys.exit(f"{name} is not linear: {per_byte} ns for each byte")
        parser, found = name.partition(",")[0], (per_byte[-1], name, per_byte)
        worst[parser] = max(worst.get(parser, found), found)
    header("Nanoseconds for each byte", *(f"{size >> 10:,} KiB" for size in SIZES))
    for _, name, per_byte in worst.values():
        row(name, *(f"{figure:.0f}" for figure in per_byte))


if __name__ == "__main__":
    {"ordinary": print_ordinary, "growth": print_growth}[sys.argv[1]]()

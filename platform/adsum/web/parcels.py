"""A message on a console's link: a line of JSON, and then any typed content."""

from typing import Any

import msgspec

from adsum.acl import Message
from adsum.acl.json import from_data, to_data


class _Head(msgspec.Struct):
    message: dict[str, Any]
    concept: str | None


def wrap(message: Message, concept: str | None = None, json: bytes = b"") -> bytes:
    """`concept` is the wire name of typed content, and `json` its fields."""
    return b"%b\n%b" % (msgspec.json.encode(_Head(to_data(message), concept)), json)


def unwrap(parcel: bytes) -> tuple[Message, str | None, bytes]:
    line, _, json = parcel.partition(b"\n")
    head = msgspec.json.decode(line, type=_Head)
    return from_data(head.message), head.concept, json

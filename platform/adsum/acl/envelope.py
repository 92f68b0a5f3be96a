"""The XML envelope (SC00085), `fipa.mts.env.rep.xml.std`, which a transport routes on."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

from adsum.acl import bitefficient, markup, string, xml
from adsum.acl.errors import ParseError, check_size, excerpt
from adsum.acl.markup import Element, attribute, leaf
from adsum.acl.message import Message
from adsum.acl.times import read_utc, write_utc
from adsum_ontologies import AID

_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?![#\w]++;)", re.DOTALL)
_CHANGING_PART = re.compile(
    rb"<payload-length>([0-9]{1,9})</payload-length>"
    rb"(<payload-encoding>[\w-]++</payload-encoding>|)<date>(\w++)</date>"
)
_LONGEST_CACHED = 4096


class Received(NamedTuple):
    """The stamp that one platform put on a message in passing."""

    by: str
    date: datetime | None = None
    sender: str | None = None
    id: str | None = None
    via: str | None = None


class Envelope(NamedTuple):
    """Where a payload goes and how it is encoded. `sender` is FIPA's `from`.

    `received` runs from the oldest stamp. `user_defined` has its names without `X-`.
    """

    to: tuple[AID, ...] = ()
    sender: AID | None = None
    date: datetime | None = None
    payload_length: int | None = None
    acl_representation: str | None = string.REPRESENTATION
    payload_encoding: str | None = None
    intended_receiver: tuple[AID, ...] = ()
    received: tuple[Received, ...] = ()
    comments: str | None = None
    user_defined: Mapping[str, str] = MappingProxyType({})

    @property
    def receivers(self) -> tuple[AID, ...]:
        """Who this copy is for."""
        return self.intended_receiver or self.to

    def open(self, payload: bytes) -> Message:
        """Read the message that came with this envelope. Raises `ParseError`."""
        match (self.acl_representation or string.REPRESENTATION).lower():
            case string.REPRESENTATION:
                return string.decode(payload, charset=self.payload_encoding or "utf-8")
            case xml.REPRESENTATION:
                return xml.decode(payload)
            case bitefficient.REPRESENTATION:
                return bitefficient.decode(payload)
            case unknown:
                raise ParseError(f"unknown acl-representation {excerpt(unknown)!r}")


def decode(data: bytes) -> Envelope:
    """Read an envelope. Raises `ParseError`.

    JADE writes the date in its own local time without saying so; it is read as ours.
    """
    check_size(data)
    data = data.strip()
    # Between two agents only the length and the date change, so the rest is parsed once.
    changing = _CHANGING_PART.search(data) if len(data) < _LONGEST_CACHED else None
    if changing and (
        fixed := _fixed_part(data[: changing.start()], changing[2], data[changing.end() :])
    ):
        return Envelope(
            fixed[0], fixed[1], _date(changing[3].decode()), int(changing[1]), *fixed[4:]
        )
    return _decode(data)


@lru_cache(maxsize=1024)
def _fixed_part(before: bytes, encoding: bytes, after: bytes) -> Envelope | None:
    """The envelope around a length and a date, provided that those two are the ones that count."""
    if b"<date" in before + after or b"<payload-length" in before + after:
        return None
    try:
        found = _decode(b"%b<payload-length>1</payload-length>%b%b" % (before, encoding, after))
    except ParseError:
        return None
    return found if found.payload_length == 1 else None


def _decode(data: bytes) -> Envelope:
    if b"&" in data:  # JADE does not escape it.
        data = _BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", data)
    root = markup.parse(data, "envelope")
    if not root.children:
        raise root.error("needs <params>")
    given: dict[str, Any] = {"acl_representation": None}
    stamps: list[Received] = []
    extra: dict[str, str] = {}
    for block in sorted(root.each("params"), key=_index):
        lists: dict[str, list[AID]] = {}
        for child in block.children:
            name = child.tag.replace("-", "_")
            match child.tag:
                case "to" | "intended-receiver":
                    lists.setdefault(name, []).extend(markup.read_aids(child))
                case "from":
                    given["sender"] = markup.read_aid(child)
                case "acl-representation" | "payload-encoding" | "comments":
                    given[name] = child.text()
                case "payload-length":
                    given[name] = _number(child.text())
                case "date":
                    given[name] = _date(child.text())
                case "received":
                    stamps.append(_stamp(child))
                case "transport-behaviour" | "encrypted":
                    pass
                case _:
                    markup.read_extension(child, extra)
        given |= {name: tuple(aids) for name, aids in lists.items()}
    return Envelope(received=tuple(stamps), user_defined=MappingProxyType(extra), **given)


def _index(block: Element) -> int:
    index = _number(block.attributes.get("index", "1"))
    if index is None:
        raise block.error("needs a whole number as its index")
    return index


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 19 else None


def _date(text: str) -> datetime | None:
    """Nothing depends on a date, so one that cannot be read does not cost the message."""
    try:
        return read_utc(text)
    except ValueError:
        return None


def _stamp(element: Element) -> Received:
    values = {
        child.tag.removeprefix("received-"): child.attributes.get("value", "")
        for child in element.children
    }
    date = _date(values.get("date", ""))
    return Received(values.get("by", ""), date, *map(values.get, ("from", "id", "via")))


def encode(envelope: Envelope) -> bytes:
    """Write an envelope, in ASCII, as JADE needs it.

    That is one `params` block, with an `intended-receiver` element for each of `receivers`.
    These leave out resolvers, whose names JADE would deliver to.
    """
    parts = ['<?xml version="1.0"?>\n<envelope><params index="1">']
    parts += (f"<to>{_aid(aid)}</to>" for aid in envelope.to)
    if envelope.sender:
        parts.append(f"<from>{_aid(envelope.sender)}</from>")
    if envelope.comments is not None:
        parts.append(leaf("comments", envelope.comments))
    if envelope.acl_representation is not None:
        parts.append(leaf("acl-representation", envelope.acl_representation))
    if envelope.payload_length is not None:
        parts.append(f"<payload-length>{envelope.payload_length}</payload-length>")
    if envelope.payload_encoding is not None:
        parts.append(leaf("payload-encoding", envelope.payload_encoding))
    if envelope.date:
        parts.append(f"<date>{write_utc(envelope.date)}</date>")
    for aid in envelope.receivers:
        start = _name_and_addresses(aid.name, aid.addresses)
        parts.append(f"<intended-receiver>{start}</agent-identifier></intended-receiver>")
    parts += map(_received, envelope.received)
    parts += map(
        markup.extension, envelope.user_defined, envelope.user_defined.values(), strict=True
    )
    parts.append("</params></envelope>")
    return "".join(parts).encode("ascii", "xmlcharrefreplace")


def _aid(aid: AID) -> str:
    resolvers = (
        f"<resolvers>{''.join(map(_aid, aid.resolvers))}</resolvers>" if aid.resolvers else ""
    )
    return f"{_name_and_addresses(aid.name, aid.addresses)}{resolvers}</agent-identifier>"


@lru_cache(maxsize=256)
def _name_and_addresses(name: str, addresses: tuple[str, ...]) -> str:
    urls = "".join(leaf("url", url) for url in addresses)
    return f"<agent-identifier>{leaf('name', name)}{urls and f'<addresses>{urls}</addresses>'}"


def _received(stamp: Received) -> str:
    date = write_utc(stamp.date) if stamp.date else None
    values = {"by": stamp.by, "from": stamp.sender, "date": date, "id": stamp.id, "via": stamp.via}
    given = (f"<received-{k} value={attribute(v)}/>" for k, v in values.items() if v is not None)
    return f"<received>{''.join(given)}</received>"

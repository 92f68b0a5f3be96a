"""A mail as it is stored, and as it crosses a link."""

from typing import Any

import msgspec
from msgspec import Struct

from adsum.acl import AID
from adsum.acl import json as acl_json
from adsum.kernel.mail import Mail, Packed, Raw, pack

Name = str | dict[str, Any]

_TYPED, _TEXT, _BYTES = range(3)


class Wire(Struct, array_like=True, omit_defaults=True, gc=False):
    """The order of the fields is part of stored format 1."""

    id: int
    act: str
    sender: Name
    to: Name
    at: float
    data: bytes | None = None
    name: str | None = None
    ontology: str | None = None
    cause: int = 0
    wants: bool = False
    re: int | None = None
    guest: bool = False
    stamp: tuple[int, int] | None = None
    form: int = _TYPED
    header: dict[str, Any] | None = None
    replays: tuple[int, ...] | None = None


def to_wire(mail: Mail) -> Wire:
    content = mail.content if type(mail.content) is Packed else pack(mail.content)
    data = name = ontology = None
    form = _TYPED
    if type(content) is Packed:
        data, name, ontology = content.json, content.name, content.ontology
    elif isinstance(content, Raw):
        raw = content.data
        data, form = (raw.encode(), _TEXT) if isinstance(raw, str) else (raw, _BYTES)
    sender, to = mail.sender, mail.to
    return Wire(
        mail.id,
        mail.act,
        sender if type(sender) is str else AID.of(sender).to_data(),
        to if type(to) is str else AID.of(to).to_data(),
        mail.at,
        data,
        name,
        ontology,
        mail.cause,
        mail.wants,
        mail.re,
        mail.guest,
        mail.stamp,
        form,
        None if mail.header is None else acl_json.to_data(mail.header),
        mail.replays,
    )


def from_wire(wire: Wire) -> Mail:
    data, sender, to = wire.data, wire.sender, wire.to
    content: Packed | Raw | None = None
    if data is not None:
        if wire.form == _TYPED:
            content = Packed(data, wire.name, wire.ontology)
        else:
            content = Raw(data.decode() if wire.form == _TEXT else data)
    return Mail(
        wire.id,
        wire.act,
        sender if isinstance(sender, str) else AID.of(sender),
        to if isinstance(to, str) else AID.of(to),
        content,
        wire.at,
        wire.cause,
        wire.guest,
        wire.wants,
        wire.re,
        None if wire.header is None else acl_json.from_data(wire.header),
        wire.stamp,
        wire.replays,
    )


def from_stored(stored: object) -> Mail:
    """A mail from a `Wire`, or from the plain list that one reads back as."""
    return from_wire(msgspec.convert(stored, Wire))

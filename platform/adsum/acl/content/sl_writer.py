"""Values as SL terms."""

from collections.abc import Mapping
from datetime import datetime
from enum import Enum
from typing import Any

import pydantic_core

from adsum.acl.content.errors import frame_name
from adsum.acl.content.json import COLLECTIONS, to_json
from adsum.acl.content.marks import ONTOLOGY_KEY, is_marked
from adsum.acl.content.shapes import Member, is_record, members
from adsum.acl.sl import Constant, Slot, Term
from adsum.acl.tokens import is_plain_word
from adsum_ontologies import AID
from adsum_ontologies.concept import TYPE_KEY
from adsum_ontologies.management import DFAgentDescription

NULL: Term = ("null",)
"""`None`, where leaving a slot out would not say it."""


def to_term(value: object) -> Term:
    """A concept or any result as an SL term."""
    return _term(value, pydantic_core.from_json(to_json(value)))


def aid_term(aid: AID) -> Term:
    """An identifier as an `agent-identifier` frame."""
    frame: list[Term] = ["agent-identifier", Slot("name"), aid.name]
    if aid.addresses:
        frame += Slot("addresses"), ("sequence", *aid.addresses)
    if aid.resolvers:
        frame += Slot("resolvers"), ("sequence", *map(aid_term, aid.resolvers))
    for name, value in aid.user_defined.items():
        frame += Slot("X-" + name), value
    return tuple(frame)


def _term(value: Any, data: Any, as_set: bool = False) -> Term:
    """Write the JSON `data`, which has been through the author's serializers.

    `value`, which it came from, tells what JSON cannot: a time from a text, a set from a list.
    """
    if isinstance(value, AID):
        return aid_term(value)
    if isinstance(data, str):
        return data if type(value) is str else _text(value, data)
    if isinstance(data, list):
        items = value if isinstance(value, COLLECTIONS) and len(value) == len(data) else data
        kind = "set" if as_set or isinstance(value, (set, frozenset)) else "sequence"
        return (kind, *map(_term, items, data, strict=True))
    if isinstance(data, dict):
        if is_marked(value, data):
            return _term(value, data.popitem()[1])
        return _frame(value, data) if is_record(type(value)) else _map(value, data)
    return NULL if data is None else Constant.of(data)


def _text(value: object, data: str) -> Term:
    if isinstance(value, Enum):
        return data
    if isinstance(value, bytes) and data == pydantic_core.from_json(to_json(value)):
        return value
    if isinstance(value, float) and data in ("NaN", "Infinity", "-Infinity"):
        return Constant.of(value)
    # FIPA's times stop at milliseconds, so a finer one stays in ISO form.
    if isinstance(value, datetime) and value.microsecond % 1000 == 0:
        return Constant.of(value)
    return data


def _frame(record: object, data: dict[str, Any]) -> Term:
    kind: type = type(record)
    positional = getattr(kind, "__positional__", False)
    frame: list[Term] = [frame_name(kind)]
    data.pop(TYPE_KEY, None)
    data.pop(ONTOLOGY_KEY, None)
    for member in members(kind):
        if member.wire_name not in data:
            continue
        value, part = getattr(record, member.name), data.pop(member.wire_name)
        if positional:
            frame.append(_term(value, part, member.as_set))
        elif kind is DFAgentDescription and isinstance(value, datetime):
            frame += Slot(member.wire_name), Constant.of(value.astimezone())  # As any DF reads it.
        elif not _goes_without_saying(member, part):
            frame += Slot(member.wire_name), _term(value, part, member.as_set)
    for name, part in data.items():
        frame += Slot(name), _term(part, part)
    return tuple(frame)


def _goes_without_saying(member: Member, data: object) -> bool:
    if data is None:
        return member.info.default is None or member.info.is_required()
    return data == [] and member.info.default == ()


def _map(value: object, data: dict[str, Any]) -> Term:
    """`(map :key value …)`, or `(map (sequence key value) …)` if a key is not a word."""
    items = value.values() if isinstance(value, Mapping) and len(value) == len(data) else None
    pairs = zip(data, map(_term, items or data.values(), data.values(), strict=True), strict=True)
    if all(map(is_plain_word, data)):
        return ("map", *(part for key, term in pairs for part in (Slot(key), term)))
    return ("map", *(("sequence", key, term) for key, term in pairs))

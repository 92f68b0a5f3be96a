"""Marks the values that JSON would turn into others: bytes beside text, a concept in an `Any`.

Such a value is written as `{"@bytes": "AAEC"}`, and such a concept also names its `"@ontology"`.
This is done to a copy of a type's core schema, so a model's own methods are as pydantic has them.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, partial
from typing import Any
from uuid import UUID

import pydantic_core
from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import core_schema

from adsum_ontologies.annotations import alternatives, parts
from adsum_ontologies.concept import TYPE_KEY, Concept, find_concept

CONFIG = ConfigDict(val_json_bytes="base64", ser_json_bytes="base64", ser_json_inf_nan="strings")
ONTOLOGY_KEY = "@ontology"

Schema = dict[str, Any]

_LIKE_TEXT: dict[str, type] = {
    f"@{kind.__name__.lower()}": kind
    for kind in (bytes, datetime, date, time, timedelta, Decimal, UUID)
}
_TEXT, _ESCAPE = "@str", "@dict"
_RESERVED = frozenset({*_LIKE_TEXT, ONTOLOGY_KEY, _ESCAPE})
_PLAIN = frozenset({str, int, float, bool, type(None)})
_UNMARKED = ("metadata", "default", "serialization", "expected", "config", "keys_schema")


def mistaken_for_text(annotation: Any) -> type | None:
    """A member of a union in this annotation that JSON, without a mark, cannot tell from text."""
    for part in parts(annotation):
        members = alternatives(part)
        if str in members and (found := [one for one in _LIKE_TEXT.values() if one in members]):
            return found[0]
    return None


def rivals(union: Any) -> dict[str, Any]:
    """By their marks, the members of a union that are written as text, if text is one of two."""
    by_mark = {_mark_for(choice): _unlabelled(choice) for choice in union["choices"]}
    found = {mark: one for mark, one in by_mark.items() if mark == _TEXT or mark in _LIKE_TEXT}
    return found if _TEXT in found and len(found) > 1 else {}


def is_marked(value: object, data: dict[str, Any]) -> bool:
    """Whether a value's JSON data is only a mark around what it would otherwise be."""
    return len(data) == 1 and (_TEXT if type(value) is str else _mark_of(value)) in data


def _unlabelled(choice: Any) -> Any:
    return choice[0] if isinstance(choice, tuple) else choice


def _mark_for(choice: Any) -> str:
    schema = _unlabelled(choice)
    while schema["type"].startswith("function-") and "schema" in schema:
        schema = schema["schema"]
    return f"@{schema['type']}"


def _mark_of(value: object) -> str | None:
    return next((mark for mark, kind in _LIKE_TEXT.items() if isinstance(value, kind)), None)


@cache
def _adapter(mark: str) -> TypeAdapter[Any]:
    return TypeAdapter(_LIKE_TEXT[mark], config=CONFIG)


def _reads_as(mark: str, text: str) -> bool:
    try:
        _adapter(mark).validate_json(pydantic_core.to_json(text))
    except ValidationError:
        return False
    return True


def _inside(mark: str, data: object) -> Any:
    if type(data) is dict and data.keys() == {mark}:
        return data[mark]
    raise pydantic_core.PydanticKnownError("string_type")


def _union(schema: Schema, members: dict[str, Any]) -> Schema:
    """Unmarked text is read as the first member that takes it, but never as bytes."""
    order = sorted(members, key="@bytes".__eq__)
    ahead = order[: order.index(_TEXT)]

    def write(value: object, usual: Callable[[object], Any]) -> Any:
        if type(value) is str:
            return {_TEXT: value} if any(_reads_as(one, value) for one in ahead) else usual(value)
        mark = _mark_of(value)
        return {mark: usual(value)} if mark in members and mark not in ahead else usual(value)

    plain: Any = {key: part for key, part in schema.items() if key != "ref"}
    writer = core_schema.wrap_serializer_function_ser_schema(write, schema=plain, when_used="json")
    choices = sorted(schema["choices"], key=lambda choice: _mark_for(choice) == "@bytes")
    choices += (
        core_schema.no_info_before_validator_function(partial(_inside, mark), member)
        for mark, member in members.items()
    )
    return schema | {"choices": choices, "serialization": writer}


@dataclass(frozen=True)
class Marker:
    """`write` and `read` take a concept of any class to and from JSON."""

    write: Callable[[Any], bytes]
    read: Callable[[bytes, Any], Any]
    owner: type | None = None
    """The class whose fields these are. A value outside any has no marks."""

    def marking(self, schema: Any) -> Any:
        """A core schema whose fields write and read marks: the same object, if none needs to."""
        if type(schema) in (list, tuple):
            copies = list(map(self.marking, schema))
            return (
                schema
                if all(map(operator.is_, copies, schema, strict=True))
                else type(schema)(copies)
            )
        if type(schema) is not dict:
            return schema
        kind = schema.get("type")
        is_schema = isinstance(kind, str)  # and not a model's fields by their names
        if is_schema and "when_used" in schema.get("serialization", ()):
            return schema  # its author says how it is written
        inner = replace(self, owner=schema["cls"]) if kind in ("model", "dataclass") else self
        copy = {
            key: part if is_schema and key in _UNMARKED else inner.marking(part)
            for key, part in schema.items()
        }
        if self.owner and kind == "any":
            writer = core_schema.plain_serializer_function_ser_schema(
                self._marked, when_used="json"
            )
            return core_schema.no_info_plain_validator_function(self._revived, serialization=writer)
        if self.owner and kind == "union" and (members := rivals(schema)):
            return _union(copy, members)
        return (
            schema if all(map(operator.is_, copy.values(), schema.values(), strict=True)) else copy
        )

    def _marked(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, dict):
            data = {key: self._marked(item) for key, item in value.items()}
            return data if _RESERVED.isdisjoint(data) else {_ESCAPE: data}
        if isinstance(value, (list, tuple, set, frozenset)):
            return value if _PLAIN.issuperset(map(type, value)) else list(map(self._marked, value))
        if isinstance(value, Concept):
            return pydantic_core.from_json(self.write(value)) | {ONTOLOGY_KEY: value.__ontology__}
        mark = _mark_of(value)
        return value if mark is None else {mark: _adapter(mark).dump_python(value, mode="json")}

    def _revived(self, data: Any) -> Any:
        if type(data) is list:
            return data if _PLAIN.issuperset(map(type, data)) else list(map(self._revived, data))
        if type(data) is not dict:
            return data
        if ONTOLOGY_KEY in data:
            fields = {key: part for key, part in data.items() if key != ONTOLOGY_KEY}
            kind = find_concept(str(data.get(TYPE_KEY)), data[ONTOLOGY_KEY], self.owner)
            return data if kind is None else self.read(pydantic_core.to_json(fields), kind)
        if len(data) == 1:
            ((key, part),) = data.items()
            if key in _LIKE_TEXT:
                return _adapter(key).validate_json(pydantic_core.to_json(part))
            if key == _ESCAPE and type(part) is dict:
                data = part
        return {key: self._revived(part) for key, part in data.items()}

"""SL terms as values. A term becomes JSON data, guided by the expected type's JSON Schema.

So both languages are validated by the same code, with the same errors.
"""

from base64 import urlsafe_b64encode
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from itertools import chain, repeat
from typing import Any

import pydantic_core
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from adsum.acl.content.errors import frame_name, problem, unreadable
from adsum.acl.content.json import adapter, from_json
from adsum.acl.content.marks import rivals
from adsum.acl.content.shapes import members
from adsum.acl.content.sl_writer import NULL
from adsum.acl.errors import excerpt
from adsum.acl.parameters import without_prefix
from adsum.acl.sl import (
    AGGREGATES,
    Constant,
    Slot,
    Term,
    Variable,
    arguments,
    as_text,
    operands,
    operator,
)
from adsum.acl.tokens import to_base64
from adsum_ontologies.concept import TYPE_KEY, Concept

Schema = dict[str, Any]

_ANY: Schema = {}
_AID = "agent-identifier"
_NO, _LOOSELY, _WELL, _EXACTLY = range(4)
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number"}


def from_term(term: Term, expected: Any) -> Any:
    """Read an SL term as a value of the type `expected`. Raises `ContentError`."""
    try:
        reader = _cached_reader(expected)
    except TypeError:  # The annotation has metadata that cannot be hashed.
        reader = _Reader(expected)
    try:
        data = pydantic_core.to_json(reader.data(term, reader.root))
    except pydantic_core.PydanticSerializationError:
        raise unreadable("the content is not valid Unicode, or is nested too deeply") from None
    return from_json(data, expected)


class _Schemas(GenerateJsonSchema):
    """JSON Schema, plus what SL needs to know about each model."""

    def model_schema(self, schema: core_schema.ModelSchema) -> Schema:
        result = super().model_schema(schema)
        model: type = schema["cls"]
        if "properties" in result:
            result["properties"].pop(TYPE_KEY, None)
            result["frame"] = frame_name(model)
            result["tagged"] = issubclass(model, Concept)
            result["any-term"] = [m.wire_name for m in members(model) if m.any_term]
        return result

    def union_schema(self, schema: core_schema.UnionSchema) -> Schema:
        result = super().union_schema(schema)
        for mark, choice in rivals(schema).items():
            plain = self.generate_inner(choice) if mark != "@str" else None
            for member in result.get("anyOf", ()):
                if member == plain:
                    member["mark"] = mark
        return result

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Schema:
        return self.generate_inner(schema["schema"])

    def handle_invalid_for_json_schema(self, schema: object, error_info: str) -> Schema:
        return {}

    def sort(self, value: Schema, parent_key: str | None = None) -> Schema:
        return value


class _Reader:
    """Turns terms into the JSON data that one type validates."""

    def __init__(self, expected: Any) -> None:
        self.root = adapter(expected).json_schema(schema_generator=_Schemas)
        self.definitions = self.root.get("$defs", {})

    def choices(self, schema: Schema | bool) -> list[Schema]:
        """The plain schemas that a reference or a union stands for."""
        if isinstance(schema, bool):
            return [_ANY]
        if "$ref" in schema:
            return self.choices(self.definitions[schema["$ref"].rpartition("/")[2]])
        union = schema.get("anyOf") or schema.get("oneOf")
        return [each for member in union for each in self.choices(member)] if union else [schema]

    def data(self, term: Term, expected: Schema | bool) -> Any:
        if isinstance(term, (Variable, Slot)):
            raise unreadable(f"expected a value, found {excerpt(as_text(term))}")
        choices = self.choices(expected)
        if term == NULL and not any(choice.get("frame") == "null" for choice in choices):
            return None
        schema = max(choices, key=lambda c: self.fit(term, c)) if choices[1:] else choices[0]
        kind, items = schema.get("type"), _items(term)
        if kind == "array":
            kinds = chain(schema.get("prefixItems", ()), repeat(schema.get("items", _ANY)))
            if items is None and len(self.choices(schema.get("items", _ANY))) == 1:
                items = None if self.fit(term, schema) == _NO else [term]
            if items is not None:
                return list(map(self.data, items, kinds, strict=False))
        if not isinstance(term, tuple):
            if term == schema.get("frame"):  # A proposition with no arguments, as JADE writes it.
                return self.frame((term,), schema)
            value = _constant(term, schema)
            return {schema["mark"]: value} if "mark" in schema else value
        if operator(term) == _AID and schema.get("frame") != _AID:
            return _aid(term)
        if "properties" in schema and operator(term) != "map":
            if items is None or operator(term) == schema.get("frame", ""):
                return self.frame(term, schema)
            if len(items) == 1:  # JADE puts a lone result in a sequence.
                return self.data(items[0], schema)
        if kind == "object" or operator(term) == "map":
            return self.mapping(term, schema)
        if items is not None:
            return list(map(self.data, items, repeat(_ANY)))
        positional, named = arguments(term)
        data = {name: self.data(value, _ANY) for name, value in named.items()}
        if positional:
            data["@args"] = list(map(self.data, positional, repeat(_ANY)))
        return {TYPE_KEY: as_text(term[0]), **data}

    def frame(self, term: tuple[Term, ...], schema: Schema) -> dict[str, Any]:
        properties: dict[str, Schema] = schema["properties"]
        name, head = schema.get("frame", ""), as_text(term[0])
        positional, named = arguments(term)
        while positional and isinstance(positional[-1], Variable):
            positional.pop()
        if len(positional) > len(properties):
            raise problem(
                "unexpected-argument-count",
                text=f"{excerpt(head)} takes at most {len(properties)} arguments "
                f"({', '.join(properties) or 'none'}), not {len(positional)}",
            )
        given = dict(zip(properties, positional, strict=False))
        for slot, value in named.items():
            if slot not in properties:
                slot = next((key for key in properties if key.lower() == slot.lower()), slot)
            given[slot] = value
        data: dict[str, Any] = {}
        if schema.get("tagged"):
            data[TYPE_KEY] = name if head.lower() == name.lower() else head
        for slot in schema.get("required", ()):
            if slot not in given and any(
                choice.get("type", "null") == "null" and "enum" not in choice
                for choice in self.choices(properties[slot])
            ):
                data[slot] = None
        for slot, value in given.items():
            if slot in schema.get("any-term", ()):
                value = _flattened(value)
            if not isinstance(value, Variable):  # That is the slot which a query asks about.
                data[slot] = self.data(value, properties.get(slot, _ANY))
        return data

    def mapping(self, term: tuple[Term, ...], schema: Schema) -> dict[str, Any]:
        pairs, named = arguments(term)
        for pair in pairs:
            entry = operands(pair, "sequence")
            if entry is None:
                raise unreadable("expected (map :key value …) or (map (sequence key value) …)")
            named[as_text(entry[0])] = entry[1]
        patterns = schema.get("patternProperties", {}).values()
        others = next(iter(patterns), schema.get("additionalProperties", _ANY))
        known = schema.get("properties", {})
        return {key: self.data(value, known.get(key, others)) for key, value in named.items()}

    def fit(self, term: Term, schema: Schema, look_inside: bool = True) -> int:
        """How well a member of a union suits a term."""
        kind, form = schema.get("type"), schema.get("format")
        if kind == "array":
            items = _items(term)
            if items == () or not look_inside:
                return _NO if items is None else _WELL
            inner = self.choices((schema.get("prefixItems") or [schema.get("items", _ANY)])[0])
            best = max(self.fit(items[0] if items else term, each, False) for each in inner)
            return min(best, _LOOSELY) if items is None else max(best, _LOOSELY)
        if kind is None:
            return _WELL
        if "frame" in schema:
            if operator(term) == schema["frame"].lower():
                return _EXACTLY
            return _LOOSELY if isinstance(term, tuple) or term == schema["frame"] else _NO
        if isinstance(term, tuple):
            if form == _AID:
                return _EXACTLY if operator(term) == _AID else _NO
            return _WELL if kind == "object" and _items(term) is None else _NO
        if isinstance(term, Constant):
            if isinstance(term.value, datetime) and form == "date-time":
                return _EXACTLY
            if kind == _JSON_TYPES.get(type(term.value)):
                return _EXACTLY if term.value in schema.get("enum", [term.value]) else _LOOSELY
            if kind == "number" and type(term.value) is int:
                return _WELL
        elif isinstance(term, bytes):
            if form == "base64url":
                return _EXACTLY
        elif kind == "string":
            return _LOOSELY if form else _EXACTLY
        return _NO if kind in ("null", "object") else _LOOSELY


_cached_reader = cache(_Reader)


def _items(term: Term) -> Sequence[Term] | None:
    """The members of a set, a sequence, or a list with no operator such as `((a) (b))`."""
    if operator(term) in AGGREGATES and isinstance(term, tuple):
        return None if term[1:] and isinstance(term[1], Slot) else term[1:]
    return term if isinstance(term, tuple) and operator(term) is None else None


def _flattened(term: Term) -> Term:
    """A constant or a sequence of them, with the text of any other term in its place."""

    def constant(part: Term) -> Term:
        is_time = isinstance(part, Constant) and isinstance(part.value, datetime)
        return as_text(part) if is_time or isinstance(part, (tuple, bytes)) else part

    items = _items(term)
    return constant(term) if items is None else ("sequence", *map(constant, items))


def _constant(term: str | bytes | Constant, schema: Schema) -> Any:
    kind, form = schema.get("type"), schema.get("format")
    if form == "base64url":
        data = term if isinstance(term, bytes) else as_text(term).encode(errors="replace")
        return urlsafe_b64encode(data).decode()
    if isinstance(term, bytes):
        return to_base64(term)
    if isinstance(term, str):
        return str(term)
    if isinstance(term.value, datetime) and (form in ("date-time", "date") or kind is None):
        return term.value.isoformat()
    is_text = form == _AID or (kind == "string" and form not in ("date-time", "duration"))
    return term.text if is_text or isinstance(term.value, datetime) else term.value


def _aid(term: Term) -> dict[str, Any] | str:
    """An `agent-identifier` frame, or a bare name, in the form that `AID.of` reads."""
    if not isinstance(term, tuple):
        return as_text(term)
    positional, named = arguments(term)
    data: dict[str, Any] = {"name": as_text(positional[0])} if positional else {}
    for slot, value in named.items():
        items = _items(value)
        items = [value] if items is None else items
        match slot.lower():
            case "name":
                data["name"] = as_text(value)
            case "addresses":
                data["addresses"] = list(map(as_text, items))
            case "resolvers":
                data["resolvers"] = list(map(_aid, items))
            case _:
                data.setdefault("user-defined", {})[without_prefix(slot)] = as_text(value)
    return data["name"] if list(data) == ["name"] else data

"""Content as JSON. Every remote or durable message passes through here."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from itertools import chain
from typing import Any, NewType

import pydantic_core
from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import SchemaSerializer, SchemaValidator

from adsum.acl.content.errors import explain
from adsum.acl.content.marks import CONFIG, Marker
from adsum.acl.content.shapes import is_record, members_with_tags, refuse_secrets
from adsum_ontologies import AID
from adsum_ontologies.concept import TYPE_KEY, Concept

COLLECTIONS = (tuple, list, set, frozenset)

_SCALARS = frozenset({str, int, float, bool, bytes, type(None)})
_plain = partial(pydantic_core.to_json, bytes_mode="base64", inf_nan_mode="strings")
_writers: dict[type, Callable[[Any], bytes]] = {}
_validators: dict[Any, Callable[[bytes | str], Any]] = {}


def to_json(value: object) -> bytes:
    """A concept or any result as JSON.

    A concept names its `"@type"`. One inside another does so only where its field is a union.
    """
    kind = type(value)
    return (_writers.get(kind) or _writers.setdefault(kind, _writer(kind)))(value)


def from_json(data: bytes | str, expected: Any) -> Any:
    """Read JSON as a value of the type `expected`. Raises `ContentError`."""
    try:
        validate = _validators[expected]
    except KeyError:
        validate = _validators[expected] = _codec(expected)[0].validate_json
    except TypeError:  # The annotation has metadata that cannot be hashed.
        validate = _codec(expected)[0].validate_json
    try:
        return validate(data)
    except ValidationError as error:
        raise explain(error, expected) from None


def adapter(expected: Any) -> TypeAdapter[Any]:
    """Pydantic's adapter for a type, with bytes and floats read as concepts read them."""
    if isinstance(expected, type) and issubclass(expected, BaseModel):
        expected.model_rebuild()
        return TypeAdapter(expected)
    # Pydantic refuses a configuration for a dataclass, but not for a new name for one.
    rename: Any = NewType
    return TypeAdapter(rename("Value", type(None) if expected is None else expected), config=CONFIG)


def _codec(expected: Any) -> tuple[Any, SchemaSerializer]:
    """Pydantic's validator and serializer for a type, or new ones if its fields need marks."""
    usual = adapter(expected)
    usual.rebuild()
    schema = Marker(to_json, from_json).marking(usual.core_schema)
    if schema is usual.core_schema:
        return usual.validator, usual.serializer
    config: Any = CONFIG
    afresh: dict[str, Any] = {"_use_prebuilt": False}  # or each model would keep its own
    return SchemaValidator(schema, config, **afresh), SchemaSerializer(schema, config, **afresh)


def _writer(kind: type) -> Callable[[Any], bytes]:
    if is_record(kind):
        return _record_writer(kind)
    if issubclass(kind, AID):
        return lambda aid: _plain(aid.to_data())
    if issubclass(kind, COLLECTIONS):
        return _write_collection
    if issubclass(kind, Mapping):
        return _write_mapping
    return _plain


def _record_writer(record: type) -> Callable[[Any], bytes]:
    """Polymorphic, so that a subclass's extra fields are refused by the reader, not dropped."""
    refuse_secrets(record)
    serializer = _codec(record)[1]
    if members_with_tags(record):

        def write_with_tags(value: object) -> bytes:
            data = serializer.to_python(
                value, mode="json", by_alias=True, round_trip=True, polymorphic_serialization=True
            )
            return _plain(_add_tags(value, data, True))

        return write_with_tags
    dump = serializer.to_json
    empty = _plain({TYPE_KEY: record.__wire_name__}) if issubclass(record, Concept) else None
    start = empty[:-1] + b"," if empty else b""

    def write(value: object) -> bytes:
        fields = dump(value, by_alias=True, round_trip=True, polymorphic_serialization=True)
        if empty is None:
            return fields
        return start + fields[1:] if len(fields) > 2 else empty

    return write


def _add_tags(value: Any, data: Any, wanted: bool) -> Any:
    """Put `"@type"` into a value's JSON data: here if `wanted`, and below where it is needed."""
    if isinstance(data, list) and isinstance(value, COLLECTIONS) and len(value) == len(data):
        return [_add_tags(item, part, wanted) for item, part in zip(value, data, strict=True)]
    if not isinstance(data, dict):
        return data
    if isinstance(value, Mapping) and len(value) == len(data):
        pairs = zip(value.values(), data.items(), strict=True)
        return {key: _add_tags(item, part, wanted) for item, (key, part) in pairs}
    kind: type = type(value)
    for member in members_with_tags(kind):
        if (key := member.wire_name) in data:
            data[key] = _add_tags(getattr(value, member.name), data[key], member.needs_tags)
    return (
        {TYPE_KEY: value.__wire_name__, **data} if wanted and isinstance(value, Concept) else data
    )


def _are_plain(values: Collection[Any]) -> bool:
    """Whether these are scalars, or rows of scalars, which pydantic can write unaided."""
    kinds = set(map(type, values))
    if kinds == {dict}:
        return _SCALARS.issuperset(map(type, chain.from_iterable(map(dict.values, values))))
    if kinds <= {tuple, list}:
        return _SCALARS.issuperset(map(type, chain.from_iterable(values)))
    return kinds <= _SCALARS


def _write_collection(items: Collection[object]) -> bytes:
    if _are_plain(items):
        return _plain(items)
    return b"[%b]" % b",".join(map(to_json, items))


def _write_mapping(mapping: Mapping[object, object]) -> bytes:
    if _are_plain(mapping.values()):
        return _plain(dict(mapping))
    keys = pydantic_core.from_json(_plain(dict.fromkeys(mapping)))
    pairs = zip(map(_plain, keys), map(to_json, mapping.values()), strict=True)
    return b"{%b}" % b",".join(map(b":".join, pairs))

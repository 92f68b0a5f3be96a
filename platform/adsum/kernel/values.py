"""How state, stored values and settings become bytes: MessagePack of their plain data.

A value reads back as what it was, or else it is refused when it is written.
"""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from msgspec import msgpack
from pydantic import Secret, SecretBytes, SecretStr, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from adsum.acl import Message
from adsum.acl import json as acl_json
from adsum.kernel.mail import Packed, pack, unpack
from adsum_ontologies import AID, Concept
from adsum_ontologies.concept import per_class

_NATIVE = frozenset({type(None), bool, int, float, str, bytes})

Convert = Callable[[Any], Any]

_EXTENSIONS: list[tuple[type, Convert, Convert]] = [
    (AID, AID.to_data, AID.of),
    (Concept, pack, lambda plain: unpack(Packed(**plain))),
    (datetime, datetime.isoformat, datetime.fromisoformat),
    (date, date.isoformat, date.fromisoformat),
    (time, time.isoformat, time.fromisoformat),
    (timedelta, lambda t: [t.days, t.seconds, t.microseconds], lambda parts: timedelta(*parts)),
    (Decimal, str, Decimal),
    (UUID, str, UUID),
    (tuple, lambda items: _exact(list(items)), tuple),
    (set, lambda items: _exact(sorted(items, key=repr)), set),
    (frozenset, lambda items: _exact(sorted(items, key=repr)), frozenset),
    (
        Message,
        lambda message: [acl_json.to_data(message.replace(content=None)), _exact(message.content)],
        lambda parts: acl_json.from_data(parts[0]).replace(content=parts[1]),
    ),
]
"""Each type's MessagePack extension code is its place here, from 1. That is part of format 1."""


def _extension(value: object) -> msgpack.Ext | None:
    for code, (kind, write, _) in enumerate(_EXTENSIONS, 1):
        if isinstance(value, kind):
            return msgpack.Ext(code, _encode(write(value)))
    return None


def _exact(value: Any, *, typed: bool = False) -> Any:
    """Mark what MessagePack would change. A `typed` value's model can restore the rest."""
    if type(value) in _NATIVE:
        return value
    if isinstance(value, dict):
        if _NATIVE.issuperset(map(type, value.values())):
            return value
        return {key: _exact(item, typed=typed) for key, item in value.items()}
    if isinstance(value, list) or (typed and isinstance(value, tuple | set | frozenset)):
        if _NATIVE.issuperset(map(type, value)):
            return list(value)
        return [_exact(item, typed=typed) for item in value]
    if (marked := _extension(value)) is not None:
        return marked
    if typed:
        return value
    if isinstance(value, int | float | str) and not isinstance(value, Enum):
        return next(base for base in (int, float, str) if isinstance(value, base))(value)
    kind = type(value).__name__
    raise TypeError(f'a {kind} is stored in a typed table: self.store.table("name", {kind})')


def _plain(value: object) -> object:
    if isinstance(value, Secret | SecretStr | SecretBytes):
        return value.get_secret_value()
    return _extension(value) or to_jsonable_python(value)


def _revive(code: int, data: memoryview) -> object:
    return _EXTENSIONS[code - 1][2](msgpack.decode(data, ext_hook=_revive))


def _encode(value: Any) -> bytes:
    return msgpack.encode(value, enc_hook=_plain)


decode: Callable[[bytes], Any] = msgpack.Decoder(ext_hook=_revive).decode


def faults(error: ValidationError) -> str:
    """What is wrong, in one line and without the values."""
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())


def _schemas(schema: Any) -> list[dict[str, Any]]:
    parts = schema.values() if isinstance(schema, dict) else schema
    below = [
        one for part in parts if isinstance(part, dict | list | tuple) for one in _schemas(part)
    ]
    return [schema, *below] if isinstance(schema, dict) else below


class Codec:
    """Writes and reads the values of one type."""

    def __init__(self, kind: Any) -> None:
        adapter: TypeAdapter[Any] = TypeAdapter(kind)
        adapter.rebuild()
        self._to_python = adapter.serializer.to_python
        self._validate = adapter.validator.validate_python
        open_ended = getattr(kind, "model_config", {}).get("extra") == "allow"
        self._extra: Any = None if open_ended else "forbid"
        schemas = _schemas(adapter.core_schema)
        self._marks = any(
            one.get("type") in ("any", "date", "datetime", "union") for one in schemas
        )
        for fields in (one["fields"] for one in schemas if one.get("type") == "model-fields"):
            for name, field in fields.items():
                if field.get("serialization_exclude") and name != "wire_tag":
                    raise TypeError(f"the excluded field {name!r} could not be saved")

    def dump(self, value: Any) -> bytes:
        plain = self._to_python(
            value, by_alias=False, round_trip=True, warnings="error", polymorphic_serialization=True
        )
        return _encode(_exact(plain, typed=True) if self._marks else plain)

    def check(self, data: bytes) -> None:
        self.validate(decode(data))

    def load(self, data: bytes) -> Any:
        return self.validate(decode(data))

    def validate(self, plain: Any) -> Any:
        return self._validate(plain, strict=False, by_name=True, extra=self._extra)


class _Untyped(Codec):
    def __init__(self) -> None:
        pass

    def dump(self, value: Any) -> bytes:
        return _encode(_exact(value))

    def check(self, data: bytes) -> None:
        pass

    def validate(self, plain: Any) -> Any:
        return plain


@per_class
def codec_for(kind: Any) -> Codec:
    return _Untyped() if kind is Any else Codec(kind)

"""Keeps a sender and a receiver from sharing anything that either could change."""

import copy
import datetime
import decimal
import enum
import fractions
import pathlib
import typing
import uuid
from typing import Any, Literal

from pydantic import BaseModel

from adsum.kernel.mail import MAX_ATTACHMENT, Packed, Raw
from adsum_ontologies import AID
from adsum_ontologies.annotations import alternatives
from adsum_ontologies.concept import per_class

_SCALARS = (
    str,
    bytes,
    int,
    float,
    complex,
    type(None),
    datetime.date,
    datetime.time,
    datetime.timedelta,
    decimal.Decimal,
    enum.Enum,
    fractions.Fraction,
    pathlib.PurePath,
    uuid.UUID,
)


@per_class
def immutable(kind: type) -> bool:
    """Whether every value of this class is immutable all the way down."""
    return _immutable(kind, frozenset())


def _immutable(annotation: Any, assumed: frozenset[object]) -> bool:
    if isinstance(annotation, typing.TypeAliasType):
        return annotation in assumed or _immutable(annotation.__value__, assumed | {annotation})
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        return True
    if origin is typing.Annotated:
        return _immutable(parts[0], assumed)
    if origin in (tuple, frozenset, typing.Union):
        return all(part is ... or _immutable(part, assumed) for part in parts)
    if not isinstance(annotation, type):
        return False
    if issubclass(annotation, BaseModel):
        annotation.model_rebuild()
        return annotation in assumed or (
            annotation.model_config.get("frozen", False)
            and annotation.model_config.get("extra") != "allow"
            and not annotation.__private_attributes__
            and all(
                _immutable(field.annotation, assumed | {annotation})
                for field in annotation.model_fields.values()
            )
        )
    return issubclass(annotation, _SCALARS)


@per_class
def _attachments(kind: type) -> tuple[str, ...]:
    """The fields of a class that can hold a file."""
    fields = kind.model_fields if issubclass(kind, BaseModel) else {}
    return tuple(name for name, field in fields.items() if bytes in alternatives(field.annotation))


class Isolation:
    """Copies content unless its class is immutable. A class in `shared` needs no call at all."""

    def __init__(self) -> None:
        self.shared: set[type] = {type(None), bool, int, float, str, AID, Packed, Raw}

    def __call__(self, content: Any) -> Any:
        kind = type(content)
        if kind is tuple:
            if self.shared.issuperset(map(type, content)):
                return content
            return tuple(map(self, content))
        share, files = immutable(kind), _attachments(kind)
        for name in files:
            if isinstance(data := getattr(content, name), bytes) and len(data) > MAX_ATTACHMENT:
                raise ValueError(f"{name} has {len(data):,} bytes; the limit is 1 GiB")
        if share and not files:
            self.shared.add(kind)
        return content if share else copied(content)


def copied(value: Any) -> Any:
    """Like `copy.deepcopy`, but sharing the parts that cannot change."""
    kind = type(value)
    if immutable(kind):
        return value
    kind = getattr(kind, "__read_only__", kind)
    if kind in (list, tuple, set, frozenset):
        flat = all(map(immutable, set(map(type, value))))
        return kind(value if flat else map(copied, value))
    if kind is dict:
        return {key: copied(item) for key, item in value.items()}
    if isinstance(value, BaseModel):
        clone = copy.copy(value)
        if clone.model_extra or clone.__pydantic_private__:
            return copy.deepcopy(clone)
        vars(clone).update(copied(vars(value)))
        return clone
    return copy.deepcopy(value)

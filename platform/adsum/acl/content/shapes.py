"""What a class's annotations say about how it travels, worked out once for each class."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from typing import Any, Union, get_origin, get_type_hints

from pydantic import BaseModel, SecretBytes, SecretStr
from pydantic.fields import FieldInfo

from adsum_ontologies.annotations import alternatives, parts
from adsum_ontologies.concept import Concept, Private, slots
from adsum_ontologies.management import AnyTerm, AsSet


@dataclass(frozen=True, slots=True)
class Member:
    """One field of a model or a dataclass."""

    name: str
    wire_name: str
    info: FieldInfo
    records: tuple[type, ...]
    """The models and dataclasses that the field can hold, alone or in collections."""
    is_union: bool
    needs_tags: bool
    """Whether a concept in this field must name its type in order to be read back."""
    private: bool
    as_set: bool
    any_term: bool


def is_record(kind: object) -> bool:
    """Whether this is a class with named fields: a model or a dataclass."""
    return isinstance(kind, type) and (issubclass(kind, BaseModel) or is_dataclass(kind))


@cache
def members(record: Any) -> tuple[Member, ...]:
    """The fields of a model or a dataclass, in order."""
    kind: type = record
    if issubclass(kind, Concept):
        declared = slots(kind)
    elif issubclass(kind, BaseModel):
        kind.model_rebuild()
        declared = kind.model_fields
    else:
        try:
            hints = get_type_hints(record, include_extras=True)
        except NameError:
            hints = {}
        declared = {
            field.name: FieldInfo.from_annotation(hints.get(field.name, field.type))
            for field in fields(record)
        }
    return tuple(_member(name, info) for name, info in declared.items())


def _member(name: str, info: FieldInfo) -> Member:
    inside = list(parts(info.annotation))
    unions = [alternatives(part) for part in inside if get_origin(part) is Union]
    marks = [*info.metadata, *(m for part in inside for m in getattr(part, "__metadata__", ()))]
    marked = {mark if isinstance(mark, type) else type(mark) for mark in marks}
    return Member(
        name=name,
        wire_name=info.serialization_alias or name,
        info=info,
        records=records_in(info.annotation),
        is_union=any(sum(one is not type(None) for one in union) > 1 for union in unions),
        needs_tags=any(sum(map(_holds_objects, union)) > 1 for union in unions),
        private=Private in marked,
        as_set=AsSet in marked,
        any_term=AnyTerm in marked,
    )


def records_in(annotation: Any) -> tuple[type, ...]:
    """The models and dataclasses that an annotation names."""
    return tuple(dict.fromkeys(filter(is_record, parts(annotation))))


def _holds_objects(annotation: Any) -> bool:
    kinds = (get_origin(part) or part for part in parts(annotation))
    return any(is_record(k) or (isinstance(k, type) and issubclass(k, Mapping)) for k in kinds)


def _reachable(records: tuple[type, ...]) -> list[type]:
    """These records and all that they can hold, at any depth."""
    found = list(records)
    for record in found:
        for member in members(record):
            found += [inner for inner in member.records if inner not in found]
    return found


@cache
def members_with_tags(record: type) -> tuple[Member, ...]:
    """The fields that have, at any depth, a concept which must name its type."""
    return tuple(
        member
        for member in (members(record) if is_record(record) else ())
        if member.needs_tags
        or any(inner.needs_tags for kind in _reachable(member.records) for inner in members(kind))
    )


def refuse_secrets(record: type) -> None:
    """Raise `TypeError` for a field that pydantic would write as asterisks."""
    for kind in _reachable((record,)):
        decorators = getattr(kind, "__pydantic_decorators__", None)
        if decorators and (decorators.field_serializers or decorators.model_serializers):
            continue
        for member in members(kind):
            has_serializer = any(hasattr(mark, "when_used") for mark in member.info.metadata)
            secret = any(p is SecretStr or p is SecretBytes for p in parts(member.info.annotation))
            if secret and not has_serializer and not member.info.exclude:
                raise TypeError(
                    f"{kind.__name__}.{member.name} would be written as asterisks; "
                    "use Annotated[str, Private] to keep a value out of logs"
                )

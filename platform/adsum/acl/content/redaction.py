"""Content as it may be shown in a sniffer, a dead letter or a log."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import pydantic_core

from adsum.acl.content.errors import HIDDEN
from adsum.acl.content.json import COLLECTIONS, to_json
from adsum.acl.content.shapes import is_record, members
from adsum_ontologies import AID
from adsum_ontologies.concept import TYPE_KEY, Concept

_LONGEST_TEXT = 1000
_LONGEST_BYTES = 64
_MOST_ITEMS = 100
_MOST_VALUES = 2000
_DEEPEST = 32


def redact(value: object) -> Any:
    """A value's JSON data, without its `Private` fields, and cut short wherever it is long."""
    return _Redactor().data(value, True, 0)


class _Redactor:
    """Visits a bounded number of values, however many there are."""

    def __init__(self) -> None:
        self.allowance = _MOST_VALUES

    def data(self, value: object, tagged: bool, depth: int) -> Any:
        self.allowance -= 1
        if isinstance(value, AID):
            return value.to_data()
        if type(value) is str:
            return _shortened(value)
        if value is None or type(value) in (int, bool):
            return value
        if isinstance(value, (bytes, bytearray)) and len(value) > _LONGEST_BYTES:
            return f"[{len(value):,} bytes]"
        if depth > _DEEPEST:
            return "[…]"
        if is_record(type(value)):
            return self.record(value, tagged, depth + 1)
        if isinstance(value, Mapping):
            shown = {
                str(self.data(key, False, depth + 1)): self.data(item, tagged, depth + 1)
                for key, item in self.first(value.items())
            }
            return shown | dict.fromkeys(_rest(value, shown), "…")
        if isinstance(value, COLLECTIONS):
            items = [self.data(item, tagged, depth + 1) for item in self.first(value)]
            return items + _rest(value, items)
        try:
            data = pydantic_core.from_json(to_json(value))
        except pydantic_core.PydanticSerializationError:
            data = {}
        if isinstance(data, (dict, list)):  # Its parts were not checked for private fields.
            return f"[{type(value).__name__}]"
        return _shortened(data) if isinstance(data, str) else data

    def record(self, value: object, tagged: bool, depth: int) -> dict[str, Any]:
        kind: type = type(value)
        data = {TYPE_KEY: value.__wire_name__} if tagged and isinstance(value, Concept) else {}
        for member in members(kind):
            if member.private:
                data[member.wire_name] = HIDDEN
            elif not member.info.exclude:
                part = getattr(value, member.name, None)
                data[member.wire_name] = self.data(part, member.needs_tags, depth)
        return data

    def first[T](self, items: Iterable[T]) -> Iterator[T]:
        for count, item in enumerate(items):
            if count == _MOST_ITEMS or self.allowance <= 0:
                return
            yield item


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:80]}… [{len(text):,} characters]"


def _rest(whole: Collection[object], shown: Collection[object]) -> list[str]:
    return [f"[{len(whole) - len(shown):,} more]"] if len(shown) < len(whole) else []

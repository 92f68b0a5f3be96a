"""Turns `key=value` words into JSON content, by the types in the receiver's JSON Schema."""

import base64
import codecs
import json
import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adsum.web.limits import MAX_FILES

Schema = dict[str, Any]

_TRUTH = dict.fromkeys(("true", "yes", "on", "1"), True)
_TRUTH |= dict.fromkeys(("false", "no", "off", "0"), False)
_BLOCK = 3 << 18  # a multiple of 3, so that blocks of Base64 join up
_NO = object()


@dataclass(frozen=True)
class Attachment:
    """The contents of a file, for a field of bytes."""

    data: bytes


class Fields:
    """The fields of one concept. With no schema, a value is JSON if it can be, or else text."""

    def __init__(self, schema: Schema | None) -> None:
        self._definitions: dict[str, Schema] = (schema or {}).get("$defs", {})
        self.root = self.members(schema or {})[0]

    def members(self, schema: Schema) -> list[Schema]:
        """The plain alternatives that a schema allows."""
        if "$ref" in schema:
            return self.members(self._definitions.get(schema["$ref"].rpartition("/")[2], {}))
        parts = schema.get("anyOf") or schema.get("oneOf")
        return [member for part in parts for member in self.members(part)] if parts else [schema]

    def slots(self, schema: Schema | None = None) -> dict[str, Schema]:
        """The fields of the concept, or of a part of it."""
        members = self.members(self.root if schema is None else schema)
        found = (member.get("properties", {}) for member in reversed(members))
        return {name: slot for slots in found for name, slot in slots.items() if name != "@type"}

    def choices(self, schema: Schema) -> list[str]:
        """The values of a field that has only a few."""
        found: list[Any] = []
        for member in self.members(schema):
            found += member.get("enum", [member["const"]] if "const" in member else [])
            found += ["true", "false"] if member.get("type") == "boolean" else []
        return list(map(str, found))

    def label(self, schema: Schema, depth: int = 0) -> str:
        """A type in a few words."""
        members = self.members(schema)
        labels: list[str] = []
        for member in [one for one in members if one.get("type") != "null"] or members:
            kind = member.get("type", "any")
            if kind == "array":
                items = member.get("items")
                inner = self.label(items, depth + 1) if items and depth < 3 else "any"
                labels.append(f"list of ({inner})" if " | " in inner else f"list of {inner}")
            elif kind != "boolean" and (choices := self.choices(member)):
                labels += choices
            elif "properties" in member:
                labels.append(f"{{{', '.join(self.slots(member))}}}")
            else:
                labels.append("@FILE" if _is_bytes(member) else str(member.get("format", kind)))
        return " | ".join(dict.fromkeys(labels))

    def read(self, words: Iterable[str]) -> dict[str, Any]:
        """`a.b=1` sets a field of a field, and a list's key may be given several times."""
        content: dict[str, Any] = {}
        for word in words:
            key, equals, text = word.partition("=")
            if not equals or not key:
                known = f"; the keys are {', '.join(self.slots())}" if self.slots() else ""
                raise ValueError(f"expected key=value, not {word!r}{known}")
            *parents, last = key.split(".")
            into, schema = content, self.root
            for parent in parents:
                parent, schema = self._slot(schema, parent)
                if not isinstance(into := into.setdefault(parent, {}), dict):
                    raise ValueError(f"{parent} is given twice")
            name, schema = self._slot(schema, last)
            try:
                value = self._given(text, schema)
            except RecursionError:
                raise ValueError(f"{key} is nested too deeply") from None
            if name in into and not (type(value) is type(into[name]) is list):
                raise ValueError(f"{key} is given twice")
            into[name] = into[name] + value if name in into else value
        return content

    def _slot(self, schema: Schema, key: str) -> tuple[str, Schema]:
        slots = self.slots(schema)
        for name in (key, key.replace("_", "-").lower()):
            if name in slots:
                return name, slots[name]
        others = (member.get("additionalProperties") for member in self.members(schema))
        return key, next((other for other in others if isinstance(other, dict)), {})

    def _given(self, text: str, schema: Schema) -> Any:
        if text.startswith("@") and not text.startswith("@@"):
            return self._file(text[1:], self.members(schema))
        return self._value(text.removeprefix("@"), schema)

    def _file(self, name: str, members: list[Schema]) -> Any:
        data = _contents(name)
        if _takes_bytes(members):
            return Attachment(data)
        if any(_is_bytes(member.get("items", {})) for member in members):
            return [Attachment(data)]
        try:
            wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            text = data.decode("utf-16" if wide else "utf-8-sig")
        except UnicodeDecodeError:
            if any(map(_is_bytes, members)):
                return {"@bytes": Attachment(data)}
            raise ValueError(f"{name} is not UTF-8 text, which its field needs") from None
        if any(_is_text(member) or "type" not in member for member in members):
            return text
        return self._value(text.strip(), {"anyOf": members}, in_file=True)

    def _value(self, text: str, schema: Schema, *, in_file: bool = False) -> Any:
        """Text that fits none of the types stays text, and the receiver names the fault."""
        members = self.members(schema)
        parsed = _parse(text)
        kinds = {member.get("type") for member in members}
        fits = {dict: "object", list: "array", bool: "boolean", type(None): "null"}
        if None in kinds and parsed is not _NO:
            return parsed
        if fits.get(type(parsed), "") in kinds:
            return parsed
        number = _number(text) if kinds & {"integer", "number"} else None
        if number is not None and ("string" not in kinds or str(number) == text):
            return number
        if "string" in kinds:
            if _takes_bytes(members):
                return Attachment(text.encode(errors="surrogateescape"))
            return text
        if "boolean" in kinds and text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        for member in members:
            if member.get("type") == "array":
                return self._list(text, parsed, member, by_line=in_file or "\n" in text)
        return text

    def _list(self, text: str, parsed: Any, schema: Schema, *, by_line: bool) -> list[Any]:
        if isinstance(parsed, dict):
            return [parsed]
        if text.startswith(("[", "{")):
            raise ValueError(f"this is not valid JSON: {text[:80]}")
        lines = [line for line in text.splitlines() if line.strip()]
        parts = lines if by_line or not text else text.split(",")
        first, rest = schema.get("prefixItems", []), schema.get("items", {})
        return [
            self._value(part.strip(), first[index] if index < len(first) else rest)
            for index, part in enumerate(parts)
        ]


def _is_bytes(schema: Schema) -> bool:
    return schema.get("format") in ("base64url", "base64", "binary")


def _is_text(schema: Schema) -> bool:
    return schema.get("type") == "string" and not _is_bytes(schema)


def _takes_bytes(members: list[Schema]) -> bool:
    """Whether a field takes bytes and no text. One that takes both is given text if it can be."""
    return any(map(_is_bytes, members)) and not any(map(_is_text, members))


def _parse(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=lambda word: word)
    except ValueError:
        return _NO


def _number(text: str) -> float | None:
    for kind in (int, float):
        try:
            number: float = kind(text)
        except ValueError:
            continue
        return number if kind is int or math.isfinite(number) else None
    return None


def _contents(name: str) -> bytes:
    """A file, or with `-` the standard input."""
    too_large = ValueError(f"{name} is over the size limit of 1 GiB")
    if name == "-":
        data = sys.stdin.buffer.read()
    elif (path := Path(name).expanduser()).stat().st_size > MAX_FILES:
        raise too_large
    else:
        data = path.read_bytes()
    if len(data) > MAX_FILES:
        raise too_large
    return data


def encode(value: Any) -> Iterator[bytes]:
    """Content as pieces of JSON, so that a large file is never held as Base64."""
    if isinstance(value, Attachment):
        yield b'"'
        for start in range(0, len(value.data), _BLOCK):
            yield base64.urlsafe_b64encode(value.data[start : start + _BLOCK])
        yield b'"'
    elif isinstance(value, dict) and value:
        for index, (key, part) in enumerate(value.items()):
            yield b"%b%b:" % (b"," if index else b"{", json.dumps(key).encode())
            yield from encode(part)
        yield b"}"
    elif isinstance(value, list) and any(isinstance(part, Attachment) for part in value):
        for index, part in enumerate(value):
            yield b"," if index else b"["
            yield from encode(part)
        yield b"]"
    else:
        yield json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()

"""JSON data as text for people. Nothing that an agent says can act on the terminal."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDEST = 60


def safe(text: str) -> str:
    """Text with its control characters spelled out, bar line ends and tabs."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def safe_json(json: str) -> str:
    """The same JSON, with an escape for each control character that JSON lets stand."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.replace("\r", " "))


def one_line(text: str) -> str:
    return text if text.isprintable() else safe(re.sub(r"\s*[\r\n\t]\s*", " ", text))


def render(value: Any) -> str:
    """A result: a list of concepts as a table, and a concept as a line for each field."""
    return "done" if value is None else "\n".join(_block(value))


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(type(row) is dict for row in value)


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key != "@type" and value is not None}


def _block(value: Any) -> Iterator[str]:
    if _is_table(value):
        yield from table(value)
    elif isinstance(value, dict):
        fields = _fields(value)
        if not fields:
            yield cell(value.get("@type", "(none)"))
        for key in sorted(fields, key=lambda key: _is_table(fields[key])):
            part = fields[key]
            if (
                _is_table(part)
                or (part and type(part) is dict)
                or (type(part) is str and "\n" in part)
            ):
                yield f"{one_line(key)}:"
                yield from (f"  {line}" for line in _block(part))
            else:
                yield f"{one_line(key)}: {cell(part) or '(none)'}"
    elif isinstance(value, list):
        yield from map(cell, value or ["(none)"])
    else:
        yield from safe(value).split("\n") if isinstance(value, str) else [cell(value)]


def cell(value: Any) -> str:
    """Any value on one line."""
    if isinstance(value, str):
        return one_line(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1 else repr(round(value, 6))
    if isinstance(value, list):
        return ", ".join(map(_inner, value))
    if isinstance(value, dict):
        return " ".join(f"{one_line(key)}={_inner(part)}" for key, part in _fields(value).items())
    return "" if value is None else str(value)


def _inner(value: Any) -> str:
    return f"({cell(value)})" if isinstance(value, list | dict) else cell(value)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))


def _on_the_point(numbers: list[str]) -> list[str]:
    tails = [len(number) - number.find(".") if "." in number else 0 for number in numbers]
    longest = max(tails)
    return [number + " " * (longest - tail) for number, tail in zip(numbers, tails, strict=True)]


def table(rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    """Aligned columns under their names, without the empty ones. No value is cut short."""
    names = dict.fromkeys(key for row in rows for key in row)
    if len({str(row.get("@type")) for row in rows}) == 1:
        names.pop("@type", None)
    columns = []
    for name in names:
        values = [row.get(name) for row in rows]
        cells = [one_line(name), *map(cell, values)]
        if not any(cells[1:]):
            continue
        numeric = all(value is None or type(value) in (int, float) for value in values)
        if numeric:
            cells[1:] = _on_the_point(cells[1:])
        widths = list(map(_width, cells))
        full = min(max(widths), _WIDEST)
        pads = zip(cells, (" " * (full - width) for width in widths), strict=True)
        columns.append([pad + text if numeric else text + pad for text, pad in pads])
    return ("  ".join(line).rstrip() for line in zip(*columns, strict=True))

"""From a path or an upload to plain bytes."""

import codecs
import io
import os
import re
import sys
from collections import deque
from pathlib import Path

type Source = str | os.PathLike[str] | bytes
"""A path (`-` is standard input), or the contents of a file."""

MAX_UNPACKED = 2 << 30
_PIECE = 1 << 16
_FENCED = re.compile(rb"```\w*(\r?\n.*\n)```\s*", re.DOTALL)  # as pasted from Markdown


class TableError(ValueError):
    """A file cannot be read as asked."""


def load(source: Source, name: str | None = None) -> tuple[bytes, str]:
    """The contents, unpacked and without a byte-order mark, and what messages call the file."""
    if isinstance(source, bytes):
        data, name = source, name or "the file"
    elif os.fspath(source) == "-":
        data, name = sys.stdin.buffer.read(), name or "standard input"
    else:
        data, name = Path(source).read_bytes(), name or os.fspath(source)
    if data.startswith(b"\x1f\x8b"):
        data = _unpack(data, name)
    data = data.removeprefix(codecs.BOM_UTF8)
    fenced = _FENCED.fullmatch(data)
    return fenced[1] if fenced else data, name


def _unpack(data: bytes, name: str) -> bytes:
    from isal import igzip, isal_zlib

    # The file ends with its size, so that as a rule one block holds it all and nothing is copied.
    step = min(max(int.from_bytes(data[-4:], "little"), 1 << 20), 50 * len(data))
    blocks: list[bytes] = []
    try:
        with igzip.GzipFile(fileobj=io.BytesIO(data)) as file:  # type: ignore[no-untyped-call]
            while block := file.read(min(step, MAX_UNPACKED + 1)):
                blocks.append(block)
                if file.tell() > MAX_UNPACKED:
                    raise TableError(f"{name} unpacks to more than {MAX_UNPACKED:,} bytes")
    except (OSError, EOFError, isal_zlib.error) as error:  # type: ignore[misc]
        raise TableError(f"{name} is a damaged gzip file: {error}") from None
    return b"".join(blocks)


def decode(data: bytes, name: str) -> str:
    """The text of a UTF-8 file."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TableError(f"{name}, line {line}: not UTF-8 text; save the file as UTF-8") from None


def check_text(data: bytes, name: str) -> None:
    """`decode` for its error alone. Pieces that stay in the cache are far faster."""
    pieces = (data[at : at + _PIECE] for at in range(0, len(data), _PIECE))
    try:
        deque(codecs.iterdecode(pieces, "utf-8"), 0)
    except UnicodeDecodeError:
        decode(data, name)


def first_lines(data: bytes, size: int, name: str) -> str:
    """The text of the lines that start within `size` bytes."""
    end = data.find(b"\n", size)
    return decode(data[:end] if end > 0 else data, name)


def is_binary_table(data: bytes) -> bool:
    """Whether this is Parquet or a spreadsheet."""
    return is_parquet(data) or data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and data.endswith(b"PAR1")


def is_large(data: bytes) -> bool:
    """Whether compiled code repays its cost, which is mostly that of loading it."""
    return len(data) > (50_000 if "llvmlite.binding" in sys.modules else 2_000_000)

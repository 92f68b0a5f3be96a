"""What a kernel is made from, and where its machine code is kept."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

Kernel = Callable[..., Any]

IS_LEAN: dict[Kernel, bool] = {}  # every kernel


def named_by(function: Kernel) -> dict[str, Any]:
    """The globals that a function uses."""
    known = function.__globals__
    return {name: known[name] for name in function.__code__.co_names if name in known}


def reachable(function: Kernel) -> list[Kernel]:
    """The kernel, and every kernel that it calls by name."""
    found = [function]
    for caller in found:
        for callee in named_by(caller).values():
            if isinstance(callee, FunctionType) and callee in IS_LEAN and callee not in found:
                found.append(callee)
    return found


def _essence(value: Any) -> Any:
    """What machine code takes from a code object or a constant."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, list(map(_essence, value.co_consts))
    return value if isinstance(value, int | float | str | tuple) else None


@cache
def versioned_name(function: Kernel) -> str:
    """A name that changes with the kernel, its callees, their constants and the compiler."""
    parts = [part for k in reachable(function) for part in (k.__code__, *named_by(k).values())]
    compiler = Path(__file__).with_name("compiler.py").read_bytes()
    checksum = zlib.crc32(repr(list(map(_essence, parts))).encode() + compiler)
    return f"{function.__name__}_{checksum:08x}"


def _folders(function: Kernel) -> list[Path]:
    """As Numba does: the folder that the user chose, or else beside the source or in the home."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [Path(function.__code__.co_filename).with_name("__pycache__"), Path(home, "adsum")]


def is_stored(function: Kernel) -> bool:
    """Whether the kernel has been compiled, for any types of arguments."""
    pattern = f"{versioned_name(function)}.*.code"
    return any(any(folder.glob(pattern)) for folder in _folders(function))


def fetch(function: Kernel, variant: str) -> bytes | None:
    """What `store` was given, unless it is absent or damaged."""
    for folder in _folders(function):
        with suppress(OSError):
            content = (folder / f"{versioned_name(function)}.{variant}.code").read_bytes()
            if content[:4] == zlib.crc32(content[4:]).to_bytes(4):
                return content[4:]
    return None


def store(function: Kernel, variant: str, content: bytes) -> None:
    """Keep it in the first folder that is writable. With none, each process compiles anew."""
    for folder in _folders(function):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"{versioned_name(function)}.{variant}.code"
            path.write_bytes(zlib.crc32(content).to_bytes(4) + content)
            return

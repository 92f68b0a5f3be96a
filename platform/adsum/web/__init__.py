"""A platform's HTTP and WebSocket endpoint. Only `Server` and its routes need aiohttp."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adsum.web.server import Server

__all__ = ["Server"]


def __getattr__(name: str) -> object:
    if name != "Server":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("adsum.web.server").Server

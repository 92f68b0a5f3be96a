"""Platforms for tests and simulations, on a clock that jumps to the next timer.

With the `testing` extra, pytest has the fixture `platform` without any import.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adsum.testing.virtual import VirtualPlatform as VirtualPlatform
else:

    def __getattr__(name: str) -> object:
        if name != "VirtualPlatform":
            raise AttributeError(f"module 'adsum.testing' has no attribute {name!r}")
        return import_module("adsum.testing.virtual").VirtualPlatform

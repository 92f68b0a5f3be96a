"""The key-value store in which a data mine keeps everything."""

from collections.abc import MutableMapping
from typing import Any

# Values are JSON-able. They are always written back whole, never changed in place.
Store = MutableMapping[str, Any]


def take_all(store: Store, prefix: str) -> dict[str, Any]:
    """Remove the entries under a prefix, and give them by the rest of their key."""
    keys = [key for key in store if key.startswith(prefix)]
    return {key.removeprefix(prefix): store.pop(key) for key in keys}

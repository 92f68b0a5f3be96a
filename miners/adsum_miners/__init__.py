"""Pattern mining and decision trees as plain functions.

Each name is imported at its first use, so importing the package loads no NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adsum_miners.baskets import Baskets as Baskets
    from adsum_miners.frequent.api import itemsets as itemsets
    from adsum_miners.frequent.result import Itemset as Itemset
    from adsum_miners.frequent.result import Itemsets as Itemsets
    from adsum_miners.memory import ResultTooLarge as ResultTooLarge

# No module of this package may share a name with a function here: importing it would hide it.
_EXPORTS = {
    "baskets": ("Baskets",),
    "frequent.api": ("itemsets",),
    "frequent.result": ("Itemset", "Itemsets"),
    "memory": ("ResultTooLarge",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__

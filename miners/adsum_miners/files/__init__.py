"""Mining data from a path or from a file's bytes. The contents tell the format, never the name."""

from .formats import read_baskets, read_uncertain, read_utility
from .lookups import read_prices, read_taxonomy
from .records import Records, read_records
from .sequences import read_sequences

__all__ = [
    "Records",
    "read_baskets",
    "read_prices",
    "read_records",
    "read_sequences",
    "read_taxonomy",
    "read_uncertain",
    "read_utility",
]

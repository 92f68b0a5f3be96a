"""Which frequent patterns lie within no other."""

import numpy as np

from adsum_miners.classics.candidates import as_keys
from adsum_miners.columns import ItemLists, offsets_of
from adsum_miners.jit import Array
from adsum_miners.projection import Found
from adsum_miners.running import Run


def among(keys: Array, ordered: Array) -> Array:
    """Whether each key is one of some sorted keys, of which there is at least one."""
    found: Array = ordered[np.searchsorted(ordered, keys).clip(max=len(ordered) - 1)] == keys
    return found


def maximal_of(run: Run, found: Found) -> Found:
    """Of all the frequent patterns, those that are not another one less an item."""
    kept = np.ones(len(found.lengths), bool)
    shorter = keys = np.empty(0, np.int64)
    for rows, positions in ItemLists(offsets_of(found.lengths), found.codes, ()).by_length():
        tokens = found.codes[positions]
        for position in range(tokens.shape[1] if len(shorter) else 0):
            less = np.delete(tokens, position, 1)
            less[:, position : position + 1] |= tokens[:, position, None] & 1
            kept[shorter[np.searchsorted(keys, as_keys(less))]] = False
            run.check()
        order = np.argsort(keys := as_keys(tokens))
        shorter, keys = rows[order], keys[order]
    return found.take(np.flatnonzero(kept))

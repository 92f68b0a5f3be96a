"""The record of a classic algorithm's passes, and its explanation."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from adsum_miners.columns import ItemLists
from adsum_miners.jit import Array

SHOWN = 50  # a pass lists this many of its candidates and of its survivors


class Pass(NamedTuple):
    """The work on itemsets of one length. `scans` counts the readings of the baskets so far."""

    length: int
    candidates: int
    survivors: int
    scans: float
    note: str
    candidate_sets: list[tuple[Any, ...]]
    survivor_sets: list[tuple[Any, ...]]

    @classmethod
    def of(
        cls, candidates: Array, kept: Array, labels: Sequence[Hashable], scans: float, note: str
    ) -> Pass:
        """From a matrix of item codes with a candidate in each row, and which rows survived."""
        survivors = np.flatnonzero(kept)
        shown = (
            ItemLists.of(rows.tolist(), labels).tolist()
            for rows in (candidates[:SHOWN], candidates[survivors[:SHOWN]])
        )
        return cls(candidates.shape[1], len(candidates), len(survivors), scans, note, *shown)


def _listing(sets: list[tuple[Any, ...]], count: int) -> str:
    shown = " ".join("{" + ", ".join(map(str, items)) + "}" for items in sets) or "none"
    return shown + (f" and {count - len(sets):,} more" if count > len(sets) else "")


def explain(passes: Sequence[Pass]) -> str:
    """The passes as text."""
    lines = []
    for step in passes:
        lines += [
            f"Pass {step.length}: candidates {step.candidates:,}, survivors {step.survivors:,},"
            f" scans {round(step.scans, 2):g}" + (f" ({step.note})" if step.note else ""),
            f"  C{step.length}: {_listing(step.candidate_sets, step.candidates)}",
            f"  L{step.length}: {_listing(step.survivor_sets, step.survivors)}",
        ]
    return "\n".join(lines) or "No passes to explain: only the classic algorithms work in passes."

"""Apriori with scan reduction, AprioriTid and AprioriHybrid (Agrawal and Srikant, 1994)."""

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.classics.candidates import Candidates, count_joins, generate
from adsum_miners.classics.counting import count, record
from adsum_miners.classics.levels import Levels, narrow
from adsum_miners.jit import Array
from adsum_miners.memory import row_limit, too_large
from adsum_miners.running import Run

_ENTRY_BYTES = 32  # one candidate's number in one basket, over the two passes that hold it


def apriori(run: Run, baskets: Baskets, levels: Levels, scan_reduction: bool | None) -> None:
    """Scan the baskets once for each length, or count several lengths in one scan.

    Scan reduction makes longer candidates from the candidates, without waiting for their counts.
    By default it does so from the third pass on, while they do not outnumber the shorter ones.
    """
    baskets = levels.add_items(run, baskets)
    scans = 1
    while levels.may_grow() and len(first := generate(run, levels.rows[-1]).rows):
        batch = [first]
        while scan_reduction is not False and batch[-1].shape[1] < levels.max_length:
            pays = first.shape[1] > 2 and count_joins(batch[-1]) <= len(batch[-1])
            if not (scan_reduction or pays) or not len(longer := generate(run, batch[-1]).rows):
                break
            batch.append(longer)
        scans += 1
        for candidates, counts in zip(batch, count(run, baskets, batch), strict=True):
            note = "" if candidates is first else "scan reduction: made from the candidates before"
            levels.add(candidates, counts, scans, note)


def _frequent_only(run: Run, entries: Baskets, kept: Array) -> Baskets:
    """Entries with only the frequent candidates, numbered as rows of their level."""
    return narrow(run, entries, np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, np.int32(-1)))


def _generators(candidates: Candidates) -> Array:
    """Each candidate as the pair of shorter itemsets that were joined to make it."""
    return np.ascontiguousarray(candidates.subsets[:, :-3:-1])


def _tid_passes(run: Run, entries: Baskets, levels: Levels, scans: int) -> None:
    """Go on without the baskets: an entry holds a candidate if it holds both its generators."""
    while levels.may_grow() and len((candidates := generate(run, levels.rows[-1])).rows):
        limit = row_limit(_ENTRY_BYTES)
        if not len(entries):
            levels.add(candidates.rows, np.zeros(len(candidates.rows), np.int32), scans)
            return
        recorded = record(run, entries, _generators(candidates), limit)
        if recorded is None:
            advice = "raise the threshold, set a length limit, or use apriori-hybrid"
            raise too_large(limit, "candidates in AprioriTid's entries", advice)
        note = f"counted in {len(entries):,} entries, not in the baskets"
        entries = _frequent_only(
            run, recorded[1], levels.add(candidates.rows, recorded[0], scans, note)
        )


def apriori_tid(run: Run, baskets: Baskets, levels: Levels) -> None:
    """Scan the baskets once; later passes read only the candidates that each basket held."""
    baskets = levels.add_items(run, baskets)
    frequent = np.isin(np.arange(len(baskets.labels)), levels.rows[0])
    _tid_passes(run, _frequent_only(run, baskets, frequent), levels, 1)


def apriori_hybrid(run: Run, baskets: Baskets, levels: Levels) -> None:
    """Start as Apriori, and go on as AprioriTid once its entries are small and shrinking.

    The sum of a pass's counts is the size that its entries would have had. The switch comes when
    that is no more than the baskets' size, and the pass has fewer survivors than the one before.
    """
    size = baskets.size
    baskets = levels.add_items(run, baskets)
    switch = False
    while levels.may_grow() and len(candidates := generate(run, levels.rows[-1]).rows):
        scans = len(levels.rows) + 1
        if switch and (recorded := record(run, baskets, candidates, row_limit(_ENTRY_BYTES))):
            kept = levels.add(candidates, recorded[0], scans, "switching to AprioriTid")
            _tid_passes(run, _frequent_only(run, recorded[1], kept), levels, scans)
            return
        (counts,) = count(run, baskets, [candidates])
        levels.add(candidates, counts, scans)
        switch = counts.sum() <= size and len(levels.rows[-1]) < len(levels.rows[-2])

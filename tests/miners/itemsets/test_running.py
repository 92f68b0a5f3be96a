"""Progress, cancelling, the memory guard, and what a small input loads."""

import _thread
import random
import subprocess
import sys
import threading

import numpy as np
import pytest

from adsum_miners import (
    DynamicCounter,
    Limit,
    ResultTooLarge,
    fault_tolerant,
    itemsets,
    rules,
    running,
)
from adsum_miners.frequent.api import ALGORITHMS
from adsum_miners.jit import compiled, kernel, lowest_bit, popcount
from adsum_miners.running import execute
from tests.miners.itemsets.oracles import TEXTBOOK, as_dict


class Enough(Exception):
    pass


def noise(baskets, items):
    generator = random.Random(0)
    return [generator.sample(range(items), items // 2) for _ in range(baskets)]


def endless(progress):
    """A search with next to no results that would run for years."""
    unreachable = Limit(dict.fromkeys(range(120), 2), at_least=61, at_most=61)
    return itemsets(noise(200, 120), min_count=1, limits=unreachable, progress=progress)


def assert_threads_end():
    for thread in threading.enumerate():
        if thread.name == "miner":
            thread.join(200)
            assert not thread.is_alive()


def test_raising_in_progress_stops_the_compiled_threads():
    callers = []

    def progress(done, total):
        callers.append(threading.current_thread())
        if done:
            assert done <= total == 120
            raise Enough

    with pytest.raises(Enough):
        endless(progress)
    assert set(callers) == {threading.current_thread()}
    assert_threads_end()


def test_ctrl_c_stops_the_compiled_threads():
    with pytest.raises(KeyboardInterrupt):
        endless(lambda done, total: done and _thread.interrupt_main())
    assert_threads_end()


@pytest.mark.parametrize("algorithm", [*ALGORITHMS[1:], "fault-tolerant", "rules"])
def test_every_long_run_can_be_cancelled(algorithm):
    def progress(done, total):
        if done:
            raise Enough

    baskets = noise(2000, 40)
    with pytest.raises(Enough):
        if algorithm == "fault-tolerant":
            fault_tolerant(baskets, min_count=50, progress=progress)
        elif algorithm == "rules":
            rules(itemsets([range(19)], 1), min_lift=2, progress=progress)
        else:
            itemsets(baskets, min_count=15, algorithm=algorithm, progress=progress)
    assert_threads_end()


def test_a_cancelled_update_adds_nothing():
    def progress(done, total):
        if done:
            raise Enough

    counter = DynamicCounter(min_count=15)
    before = counter.update(TEXTBOOK * 8)
    with pytest.raises(Enough):
        counter.update(noise(2000, 40), progress=progress)
    assert list(counter.update([])) == list(before)


def test_a_slow_plain_search_gives_way_to_a_compiled_one(monkeypatch):
    monkeypatch.setattr(running, "PATIENCE", 0)

    def search(run):
        while not run.compiled:
            run.check()
        return "compiled"

    assert execute(search, size=1) == "compiled"
    assert_threads_end()


def test_results_do_not_depend_on_the_threads(monkeypatch):
    baskets, results = noise(300, 20), []
    for threads in ("1", "5"):
        monkeypatch.setenv("ADSUM_THREADS", threads)
        results.append(list(rules(baskets, min_count=15, min_confidence=0.6)))
    assert results[0] == results[1] != []


@pytest.mark.parametrize(
    "mine",
    [
        lambda baskets: itemsets(baskets, min_count=5),
        lambda baskets: itemsets(baskets, min_count=5, kind="closed"),
        lambda baskets: itemsets(baskets, min_count=5, algorithm="apriori"),
        lambda baskets: itemsets(baskets, min_count=60, algorithm="apriori-tid"),
        lambda baskets: rules(baskets, min_count=30, min_confidence=0),
    ],
)
def test_what_passes_the_memory_budget_is_refused(monkeypatch, mine):
    monkeypatch.setenv("ADSUM_MEMORY_MB", "1")
    with pytest.raises(ResultTooLarge, match="would not fit in memory: raise the"):
        mine(noise(500, 24))


def test_a_result_just_within_the_budget_is_given(monkeypatch):
    monkeypatch.setenv("ADSUM_MEMORY_MB", "1")
    assert len(as_dict(itemsets([range(13)], min_count=1))) == 2**13 - 1
    with pytest.raises(ResultTooLarge):
        itemsets([range(14)], min_count=1)


@kernel
def bit_facts(words):
    return [(popcount(word), lowest_bit(word)) for word in words]


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_primitives_agree_in_both_forms(dtype):
    words = np.array([1, 12, -1, -(2**63)]).astype(dtype)
    assert bit_facts(words) == compiled(bit_facts)(words) == [(1, 0), (2, 2), (64, 0), (1, 63)]


def test_small_inputs_load_neither_numba_nor_frames():
    script = f"""
import sys
import adsum_miners as miners
assert "numpy" not in sys.modules
from adsum_miners import running
running.PATIENCE = 1e9
for algorithm in {ALGORITHMS}:
    list(miners.rules({TEXTBOOK} * 5, 0.2, algorithm=algorithm))
assert not {{"numba", "polars", "pandas", "scipy"}} & set(sys.modules)
for name in miners.__all__:
    assert callable(getattr(miners, name)), name
"""
    subprocess.run([sys.executable, "-c", script], check=True)

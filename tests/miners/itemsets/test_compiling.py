"""Machine code: how it is called and kept, and when compiling is spared."""

import os
import random
import subprocess
import sys

import numpy as np
import pytest

from adsum_miners import ResultTooLarge, itemsets, running
from adsum_miners.frequent import api, engine
from adsum_miners.jit import compiled, lean_kernel, sources
from adsum_miners.jit.native import NativeKernel
from adsum_miners.jit.primitives import bytes_equal, eight_bytes


@lean_kernel
def weighted(matrix, weights, negate):
    factor, offset = weights
    total = 0.0
    for row in range(len(matrix)):
        total += matrix[row, 0] * factor + offset
    return len(matrix), -total if negate else total, negate


@lean_kernel
def byte_facts(text, at):
    return bytes_equal(text, at, 255), eight_bytes(text, at)


@lean_kernel
def stepping(step):
    return len(range(0, 10, step))


def test_arrays_of_any_layout_numbers_and_tuples_reach_machine_code():
    matrix = np.arange(12, dtype=np.int32).reshape(4, 3)
    for each in (matrix, matrix.T, matrix[::2, 1:]):
        arguments = each, (0.5, np.int32(-2)), True
        assert compiled(weighted)(*arguments) == weighted(*arguments)


def test_the_byte_primitives_agree_in_both_forms():
    text = np.array([1, 255, 3] * 30, np.uint8)
    for at in (0, 1, 3):
        assert compiled(byte_facts)(text, at) == byte_facts(text, at)


def test_an_exception_in_machine_code_is_not_lost():
    assert compiled(stepping)(5) == 2
    with pytest.raises(RuntimeError, match="stepping raised"):
        compiled(stepping)(0)


def test_damaged_machine_code_is_compiled_anew(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert not sources.is_stored(stepping)
    assert NativeKernel(stepping)(2) == 5
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-100])
    assert NativeKernel(stepping)(2) == 5


def test_machine_code_runs_where_nothing_can_be_stored(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file" / "folder"))
    assert NativeKernel(stepping)(2) == 5


def without_numba(work, **environment):
    script = f"import sys\n{work}\nassert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | environment)


def test_once_compiled_no_miner_loads_numba():
    work = """
import adsum_miners as miners
rows = [[n % 7, 7 + n % 5, 12 + n % 3] for n in range(6000)]
assert len(miners.rules(rows, min_count=6000 // 105, min_confidence=0)) == 105 * 6 + 71 * 2
for miner in (miners.sequences, miners.uncertain):
    assert len(miner(rows, min_count=6000 // 105)) == 105 + 71 + 15
assert len(miners.utility(rows, top=3)) == 3
assert miners.tree(rows, algorithm="sprint").leaves == 1
"""
    exec(work)
    without_numba(work)


def test_the_first_command_on_a_mid_size_file_compiles_nothing(tmp_path):
    lines = (f"{'abcdefg'[n % 7]},b{n % 5},c{n % 3}\n" for n in range(21_000))
    (tmp_path / "shop.csv").write_text("".join(lines))
    work = f"""
from pathlib import Path
from adsum_agents.mining import tasks
from adsum_miners import running
running.PATIENCE = 1e9
path = Path({str(tmp_path / "shop.csv")!r})
assert len(tasks.itemsets(path, min_count=200)) == 105 + 71 + 15
assert len(tasks.rules(path, min_count=200, min_confidence=0)) == 105 * 6 + 71 * 2
"""
    without_numba(work, NUMBA_CACHE_DIR=str(tmp_path / "compiled"))


@pytest.mark.parametrize(
    "options",
    [
        {"min_count": 30},
        {"min_count": 3, "max_length": 2},
        {"min_count": 30, "excluded": [0]},
        {"min_count": 1000},
        {"top": 40},
    ],
)
def test_numpy_finds_what_the_kernels_find(options, monkeypatch):
    chance = random.Random(1)
    baskets = [[n for n in range(14) if chance.random() < 2 / (n + 2)] for _ in range(300)]
    expected = list(itemsets(baskets, **options))
    use_numpy(monkeypatch)
    assert list(itemsets(baskets, **options)) == expected


def test_numpy_refuses_what_would_not_fit(monkeypatch):
    use_numpy(monkeypatch)
    monkeypatch.setenv("ADSUM_MEMORY_MB", "1")
    with pytest.raises(ResultTooLarge):
        itemsets([range(40)] * 20, min_count=1)


def use_numpy(monkeypatch):
    monkeypatch.setattr(api, "is_spared", lambda kernel: True)
    monkeypatch.setattr(running, "_warm", set())
    monkeypatch.setattr(running, "PATIENCE", 1e9)
    monkeypatch.delattr(engine.Engine, "_search")


def test_a_changed_constant_or_callee_changes_the_name_of_the_code():
    def name(limit, operator):
        scope = {"LIMIT": limit, "lean_kernel": lean_kernel}
        exec(f"@lean_kernel\ndef inner(n): return n {operator} LIMIT", scope)
        exec("@lean_kernel\ndef outer(n): return inner(n)", scope)
        return sources.versioned_name(scope["outer"])

    assert name(1, "+") == name(1, "+") not in (name(2, "+"), name(1, "-"))


def test_a_plain_search_gives_way_sooner_to_code_that_is_on_disk():
    compiled(stepping)(1)
    run = running.Run(compiled=False)
    assert not running._is_overdue(run, running.PATIENCE / 2)
    run.kernel(stepping)
    assert running._is_overdue(run, running.PATIENCE / 2)
    run.kernel(lean_kernel(lambda: None))
    assert not running._is_overdue(run, running.PATIENCE / 2)


def test_stored_code_that_calls_one_of_numbas_own_functions_still_links(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    work = """
import math
from adsum_miners.jit import compiled, lean_kernel
assert compiled(lean_kernel(lambda n: math.lgamma(n)))(2.0) == 0
"""
    for _ in range(2):
        subprocess.run([sys.executable, "-c", work], check=True)

"""Peak memory of sequences, utility, uncertain and tree as their input grows tenfold.

    python benchmarks/mining/patterns_scale.py DATA

Each data set is repeated, with its threshold in proportion, so the patterns stay the same. Memory
is the most that the call has allocated at once, as `tracemalloc` sees it.
"""

import sys
import tracemalloc
from collections.abc import Callable, Sized
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from adsum_miners import sequences, tree, uncertain, utility
from adsum_miners.files import read_sequences, read_uncertain, read_utility


def main(data: Path, folder: Path) -> None:
    def repeated(name: str, times: int) -> Path:
        (folder / name).write_text(((data / name).read_text().rstrip() + "\n") * times)
        return folder / name

    print("| Miner | Copies | Result | Peak, MiB |\n|---|--:|--:|--:|")
    for times in (1, 10):
        calls: dict[str, Callable[[], Sized]] = {
            "sequences": partial(
                sequences, read_sequences(repeated("BIKE.txt", times)), min_count=43 * times
            ),
            "utility": partial(
                utility,
                read_utility(repeated("chess_utility.txt", times)),
                min_utility=450_000 * times,
            ),
            "uncertain": partial(
                uncertain,
                read_uncertain(repeated("mushroom_uncertain.txt", times)),
                min_count=813 * times,
            ),
            "tree": partial(tree, pd.read_csv(repeated("uci_adult_train.csv", times), header=None)),
        }
        for name, call in calls.items():
            call()
            tracemalloc.start()
            size, peak = len(call()), tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"| {name} | {times} | {size:,} | {peak / 2**20:.0f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))

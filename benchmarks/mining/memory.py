"""Each miner's peak memory as its input grows tenfold.

    python -m benchmarks.mining.memory

A data set is repeated, with its threshold in proportion, so the patterns stay the same. The peak is
the most that the call has allocated at once, as `tracemalloc` sees it, without its input.
"""

import tracemalloc
from collections.abc import Callable, Iterator, Sized
from functools import partial

from adsum_miners import files, itemsets, sequences, tree, uncertain, utility
from benchmarks.common import data, header, row


def calls(copies: int) -> Iterator[tuple[str, Callable[[], Sized]]]:
    def repeated(name: str) -> bytes:
        return ((data("mining") / name).read_bytes().rstrip() + b"\n") * copies

    baskets = files.read_baskets(repeated("retail.dat"))
    yield "itemsets, retail", partial(itemsets, baskets, min_count=5 * copies)
    trips = files.read_sequences(repeated("BIKE.txt"))
    yield "sequences, BIKE", partial(sequences, trips, min_count=43 * copies)
    games = files.read_utility(repeated("chess_utility.txt"))
    yield "utility, chess", partial(utility, games, min_utility=450_000 * copies)
    chances = files.read_uncertain(repeated("mushroom_uncertain.txt"))
    yield "uncertain, mushroom", partial(uncertain, chances, min_count=813 * copies)
    yield (
        "tree, Adult",
        partial(tree, files.read_records(repeated("uci_adult_train.csv")).columns()),
    )


def peak(call: Callable[[], Sized]) -> int:
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def main() -> None:
    header("Miner", "Rows", "Peak", "With ten times the input", "Growth (goal: 10 at most)")
    for (name, once), (_, tenfold) in zip(calls(1), calls(10), strict=True):
        rows, small, large = len(once()), peak(once), peak(tenfold)
        row(name, f"{rows:,}", f"{small >> 20} MiB", f"{large >> 20} MiB", f"{large / small:.1f}×")


if __name__ == "__main__":
    main()

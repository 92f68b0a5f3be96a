"""Racing Adsum against its peers in one process."""

import gc
import math
import time
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

from benchmarks.common import duration, skip

Contenders = Mapping[str, Callable[[], Any]]

ROUNDS = 7


def peer(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        skip(f"{module} is absent: pip install -r benchmarks/requirements.txt")


def race(contenders: Contenders) -> dict[str, float]:
    """The best seconds of each. They take turns; one that is slow gets fewer."""
    best = dict.fromkeys(contenders, math.inf)
    gc.disable()  # collections would count mostly against the peers, which build many objects
    try:
        for turn in range(ROUNDS):
            for name, run in contenders.items():
                if turn == 0 or turn * best[name] < 0.6:
                    start = time.perf_counter()
                    result = run()
                    best[name] = min(best[name], time.perf_counter() - start)
                    del result
    finally:
        gc.enable()
    return best


class Outcome(NamedTuple):
    ours: float
    peer: str
    theirs: float

    @classmethod
    def of(cls, ours: Callable[[], Any], peers: Contenders) -> Outcome:
        times = race({"": ours, **peers})
        fastest = min(peers, key=times.__getitem__)
        return cls(times[""], fastest, times[fastest])

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    def cells(self) -> tuple[str, str, str]:
        return duration(self.ours), f"{self.peer} {duration(self.theirs)}", f"{self.ratio:.1f}×"

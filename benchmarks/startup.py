"""`adsum up` and the one-shot commands as whole processes, beside importing SPADE."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks.common import best, duration, header, row, skip
from benchmarks.interfaces import running

RUNS = 5
GREETER = Path(__file__).parents[1] / "examples" / "greeter.py"
SPADE = '`python -c "import spade"`'
UP = "`adsum up`, to `Ready`"
COMMANDS = {
    "`adsum ask greeter greet name=Ada`": ("ask", "greeter", "greet", "name=Ada"),
    "`adsum ps`": ("ps",),
    "`adsum send`": ("send", "(request :receiver greeter :content (greet Ada))"),
}
GOALS = {SPADE: "", UP: "below 1"}


def main() -> None:
    if find_spec("spade") is None:
        skip("SPADE is not installed")
    import_spade = partial(subprocess.check_call, [sys.executable, "-c", "import spade"])
    timings = defaultdict[str, list[float]](list)
    with tempfile.TemporaryDirectory() as bytecode:
        for name in ("ADSUM_URL", "ADSUM_TOKEN", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        os.environ["PYTHONPYCACHEPREFIX"] = bytecode  # which the first run fills, for both
        for _ in range(1 + RUNS):
            timings[SPADE].append(best(import_spade, 1))
            start = time.perf_counter()
            with running(GREETER) as up:
                timings[UP].append(time.perf_counter() - start)
                for label, words in COMMANDS.items():
                    timings[label].append(best(partial(up.run, *words), 1))
    medians = {label: statistics.median(runs[1:]) for label, runs in timings.items()}
    header("Process", "Time", "Of SPADE's", "Goal")
    for label, own in medians.items():
        row(label, duration(own), f"{own / medians[SPADE]:.2f}", GOALS.get(label, "below 0.5"))


if __name__ == "__main__":
    main()

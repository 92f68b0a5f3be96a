"""Times `adsum up` and the one-shot commands as whole processes, beside importing SPADE.

Usage: python benchmarks/startup.py [--runs N] [--spade PYTHON]
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil

ADSUM = str(Path(sys.executable).with_name("adsum"))
GREETER = str(Path(__file__).parents[1] / "examples" / "greeter.py")
SPADE = '`python -c "import spade"`'
UP = "`adsum up`, to `Ready`"
COMMANDS = {
    "`adsum ask greeter greet name=Ada`": ("ask", "greeter", "greet", "name=Ada"),
    "`adsum ps`": ("ps",),
    "`adsum send`": ("send", "(request :receiver greeter :content (greet Ada))"),
}

Timing = tuple[float, float]
"""Seconds on the clock, and of CPU."""


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def whole(command: Sequence[str]) -> Timing:
    began, cpu = time.perf_counter(), _children_cpu()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began, _children_cpu() - cpu


@contextmanager
def platform() -> Iterator[Timing]:
    """A platform on a new folder, with the bundled agents, and the time to its `Ready`."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ADSUM_DATA"] = folder
        began = time.perf_counter()
        command = [ADSUM, "up", "--port", "0", GREETER]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                if not any(line.startswith("Ready") for line in process.stdout or ()):
                    raise RuntimeError("the platform did not start")
                used = psutil.Process(process.pid).cpu_times()
                yield time.perf_counter() - began, used.user + used.system
            finally:
                process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--spade", default=sys.executable, help="a Python that has SPADE")
    options = parser.parse_args()
    for name in ("ADSUM_URL", "ADSUM_TOKEN"):
        os.environ.pop(name, None)
    timings: defaultdict[str, list[Timing]] = defaultdict(list)
    for _ in range(options.runs + 1):
        timings[SPADE].append(whole([options.spade, "-c", "import spade"]))
        with platform() as ready:
            timings[UP].append(ready)
            for label, arguments in COMMANDS.items():
                timings[label].append(whole([ADSUM, *arguments]))
    medians = {
        label: [statistics.median(part) for part in zip(*runs[1:], strict=True)]
        for label, runs in timings.items()
    }
    print("| Process | Time | Of SPADE's | CPU time | Of SPADE's |\n|---|--:|--:|--:|--:|")
    for label, own in medians.items():
        pairs = zip(own, medians[SPADE], strict=True)
        print(f"| {label} |", *(f"{a * 1000:.0f} ms | {a / b:.2f} |" for a, b in pairs))


if __name__ == "__main__":
    main()

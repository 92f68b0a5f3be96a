"""Measures the tables of the manual's page of figures, and writes them into it.

    python -m benchmarks [NAME ...]

The page marks each table with the module that prints it. A NAME picks those that start with it.
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.common import SKIPPED

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "performance.md"
MARKED = re.compile(r"^<!-- bench: (.+?) -->\n.*?^<!-- end -->$", re.MULTILINE | re.DOTALL)


def measure(name: str) -> int:
    """Run one benchmark, and give its exit status. Unless that is 0, the old table stays."""
    print(f"\n## {name}\n", flush=True)
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command, start = [sys.executable, "-m", *f"benchmarks.{name}".split()], time.monotonic()
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, cwd=ROOT, env=environment)
    print(f"{done.stdout}\n({time.monotonic() - start:.0f} s)", flush=True)
    if done.returncode == 0:
        table = f"<!-- bench: {name} -->\n\n{done.stdout.strip()}\n\n<!-- end -->"
        PAGE.write_text(
            MARKED.sub(lambda old: table if old[1] == name else old[0], PAGE.read_text())
        )
    return done.returncode


def main(*wanted: str) -> None:
    tables = MARKED.findall(PAGE.read_text())
    if unknown := [one for one in wanted if not any(name.startswith(one) for name in tables)]:
        sys.exit(f"no table starts with {unknown[0]}; there are: {', '.join(tables)}")
    statuses = {name: measure(name) for name in tables if name.startswith(wanted or "")}
    if skipped := [name for name, status in statuses.items() if status == SKIPPED]:
        print(f"\nSkipped, and left as they were: {', '.join(skipped)}")
    if failed := [name for name, status in statuses.items() if status not in (0, SKIPPED)]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(*sys.argv[1:])

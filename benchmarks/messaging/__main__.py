"""Messaging beside mango and SPADE, as a Markdown table: `python -m benchmarks.messaging [RUNS]`.

Each figure is the best of `RUNS` fresh processes, by the wall clock.
"""

import json
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from shutil import which

from benchmarks.common import header, row, skip

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 3

PEERS = {
    "mango ask": ("mango", "mango_peer ask local 10000"),
    "mango inform": ("mango", "mango_peer inform local 50000"),
    "mango spawn": ("mango", "mango_peer spawn local 10000"),
    "tcp ask": ("mango over TCP", "mango_peer ask tcp 2000"),
    "tcp inform": ("mango over TCP", "mango_peer inform tcp 15000"),
    "spade ask": ("SPADE in memory", "spade_peer ask local 3000"),
    "spade inform": ("SPADE in memory", "spade_peer inform local 15000"),
    "prosody ask": ("SPADE through Prosody", "spade_peer ask prosody 300"),
}

ROWS = [
    ("Ask, one process", "ask local 40000 asyncio", "mango ask", 3),
    ("The same on uvloop", "ask local 40000", "mango ask", 3),
    ("The same beside SPADE", "ask local 40000", "spade ask", None),
    ("One-way, one process", "inform local 300000 asyncio", "mango inform", 3),
    ("The same on uvloop", "inform local 300000", "mango inform", 3),
    ("Spawn 10,000 idle agents", "spawn local 10000", "mango spawn", 3),
    ("Spawn 100,000", "spawn local 100000", None, None),
    ("DF search among 1,000", "search local 1000", None, None),
    ("DF search among 100,000", "search local 100000", None, None),
    ("Ask a durable agent", "ask durable 1500", "prosody ask", 3),
    ("One-way to a durable agent", "inform durable 40000", "spade inform", 1),
    ("Ask over a leaf's link", "ask leaf 5000", "tcp ask", 1.5),
    ("One-way over a leaf's link", "inform leaf 150000", "tcp inform", 5),
    ("Ask over NATS", "ask nats 2500", "prosody ask", 5),
    ("Ask over NATS, 64 in flight", "ask-64 nats 25600", "tcp ask", 5),
    ("One-way over NATS", "inform nats 100000", "tcp inform", 3),
    ("Move a durable agent, hub and leaf", "move leaf-durable 100", None, None),
    ("Move a durable agent, cluster", "move nats-durable 50", None, None),
]


@cache
def best(command: str) -> dict[str, float]:
    module, *arguments = command.split()
    line = [sys.executable, "-m", f"benchmarks.messaging.{module}", *arguments]
    runs = [json.loads(subprocess.check_output(line).splitlines()[0]) for _ in range(RUNS)]
    return max(runs, key=lambda run: run["rate"])


def figure(command: str) -> str:
    run = best(command)
    memory = f", {run['mib']:.0f} MiB" if " spawn " in command else ""
    rate = float(format(run["rate"], ".3g"))
    return f"{rate:,.0f}/s{memory}"


if not (find_spec("mango") and find_spec("spade") and which("prosody") and which("nats-server")):
    skip("this needs mango-agents, spade, prosody and nats-server")
header("Workload", "Peer", "Its rate", "Adsum", "Ratio", "Goal", text=2)
for title, workload, peer, goal in ROWS:
    ours, name, rival, ratio = f"ours {workload}", "", "", ""
    if peer is not None:
        name, theirs = PEERS[peer]
        rival, ratio = figure(theirs), f"{best(ours)['rate'] / best(theirs)['rate']:.1f}×"
    row(title, name, rival, figure(ours), ratio, f"{goal}×" if goal else "")

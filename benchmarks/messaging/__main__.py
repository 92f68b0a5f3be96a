"""Messaging beside mango and SPADE, as a Markdown table: `python -m benchmarks.messaging [RUNS]`.

Each figure is the best of `RUNS` fresh processes, by the wall clock.
"""

import json
import subprocess
import sys
from functools import cache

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
    ("Ask, one process", "ask local 40000 asyncio", "mango ask"),
    ("The same on uvloop", "ask local 40000", "mango ask"),
    ("The same beside SPADE", "ask local 40000", "spade ask"),
    ("One-way, one process", "inform local 300000 asyncio", "mango inform"),
    ("The same on uvloop", "inform local 300000", "mango inform"),
    ("Spawn 10,000 idle agents", "spawn local 10000", "mango spawn"),
    ("Spawn 100,000", "spawn local 100000", None),
    ("DF search among 1,000", "search local 1000", None),
    ("DF search among 100,000", "search local 100000", None),
    ("Ask a durable agent", "ask durable 1500", "prosody ask"),
    ("One-way to a durable agent", "inform durable 40000", "spade inform"),
    ("Ask over a leaf's link", "ask leaf 5000", "tcp ask"),
    ("One-way over a leaf's link", "inform leaf 150000", "tcp inform"),
    ("Ask over NATS", "ask nats 2500", "prosody ask"),
    ("Ask over NATS, 64 in flight", "ask-64 nats 25600", "tcp ask"),
    ("One-way over NATS", "inform nats 100000", "tcp inform"),
    ("Move a durable agent, hub and leaf", "move leaf-durable 100", None),
    ("Move a durable agent, cluster", "move nats-durable 50", None),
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


print("| Workload | Adsum | Peer | Ratio |\n|---|--:|---|--:|")
for title, ours, peer in ROWS:
    rival = ratio = ""
    if peer is not None:
        name, theirs = PEERS[peer]
        rival = f"{name}: {figure(theirs)}"
        ratio = f"{best(f'ours {ours}')['rate'] / best(theirs)['rate']:.1f}×"
    print(f"| {title} | {figure(f'ours {ours}')} | {rival} | {ratio} |", flush=True)

"""What the messaging workloads share. Each prints one line of JSON for `__main__` to collect."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

HOST = "127.0.0.1"
BODY = "x" * 64
WARM_UP = 100


@contextmanager
def measured(count: int) -> Iterator[None]:
    """Time a block that does `count` things, and note how far resident memory grows."""
    memory = psutil.Process().memory_info
    before, cpu, start = memory().rss, time.process_time(), time.perf_counter()
    yield
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    mib = (memory().rss - before) / 2**20
    print(json.dumps({"rate": count / seconds, "cpu_rate": count / cpu, "mib": mib}), flush=True)


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return int(server.getsockname()[1])


def wait_for_port(port: int) -> None:
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.05)
    raise TimeoutError(f"nothing listens on port {port}")


@contextmanager
def running(*command: object, **options: object) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([str(part) for part in command], **options) as process:  # type: ignore[call-overload]
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def second_process(module: str, *arguments: object) -> Iterator[str]:
    """Run a module, and give the first line that it prints."""
    with running(sys.executable, "-m", module, *arguments, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        yield process.stdout.readline().decode().strip()


@contextmanager
def nats_server(folder: object) -> Iterator[str]:
    """Run a server with JetStream, and give its URL."""
    port = free_port()
    with running("nats-server", "-a", HOST, "-p", port, "-js", "-sd", folder, "-l", os.devnull):
        wait_for_port(port)
        yield f"nats://{HOST}:{port}"

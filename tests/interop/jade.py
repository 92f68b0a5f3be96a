"""Runs the JADE in `JADE_JAR` on loopback, with Java agents of our own."""

import os
import socket
import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def compile_agents(sources: Iterable[Path], classes: Path) -> None:
    command = ["javac", "-proc:none", "-cp", os.environ["JADE_JAR"], "-d", str(classes)]
    subprocess.run([*command, *map(str, sources)], check=True)


def _free_ports() -> tuple[int, int]:
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        return one.getsockname()[1], two.getsockname()[1]


@contextmanager
def running_jade(name: str, agents: list[str], classes: Path) -> Iterator[str]:
    """Give the platform's address once each agent has printed `started`."""
    port, http = _free_ports()
    url = f"http://127.0.0.1:{http}/acc"
    options = {
        "name": name,
        "host": "127.0.0.1",
        "local-host": "127.0.0.1",
        "port": str(port),
        "local-port": str(port),
        "detect-main": "false",
        "jade_imtp_leap_JICP_JICPServer_acceptlocalhostonly": "true",
        "jade_core_messaging_MessageManager_enablemultipledelivery": "false",
        "mtps": f"jade.mtp.http.MessageTransportProtocol({url})",
        "agents": ";".join(agents),
    }
    command = ["java", "-cp", f"{os.environ['JADE_JAR']}{os.pathsep}{classes}", "jade.Boot"]
    command += (word for option, value in options.items() for word in (f"-{option}", value))
    with subprocess.Popen(
        command, cwd=classes, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert process.stdout is not None
        lines: list[str] = []
        try:
            while sum(line.startswith("started ") for line in lines) < len(agents):
                lines.append(process.stdout.readline())
                if not lines[-1]:
                    raise RuntimeError(f"JADE did not start:\n{''.join(lines)}")
            threading.Thread(target=lines.extend, args=(process.stdout,), daemon=True).start()
            yield url
        finally:
            process.kill()
            process.wait()
            (classes / f"{name}.log").write_text("".join(lines))

"""Real nats-server processes on loopback."""

import shutil
import socket
import subprocess

import pytest


def free_ports(count):
    servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [server.getsockname()[1] for server in servers]
    for server in servers:
        server.close()
    return ports


class Servers:
    """One server or a cluster of three, with JetStream. `config` is added to each one's."""

    def __init__(self, folder, count=1, config=""):
        if shutil.which("nats-server") is None:
            pytest.skip("nats-server is not installed")
        self.folder, self.processes = folder, {}
        ports = free_ports(2 * count)
        self.ports, routes = ports[:count], ports[count:]
        self.url = ",".join(f"nats://127.0.0.1:{port}" for port in self.ports)
        for n, port in enumerate(self.ports):
            text = f'server_name: s{n}\nlisten: "127.0.0.1:{port}"\n{config}\n'
            text += f'jetstream {{ store_dir: "{folder}/nats-{n}" }}\n'
            if count > 1:
                others = ", ".join(f'"nats://127.0.0.1:{route}"' for route in routes)
                text += (
                    f'cluster {{ name: c, listen: "127.0.0.1:{routes[n]}", routes: [{others}] }}'
                )
            (folder / f"nats-{n}.conf").write_text(text)

    def start(self, n):
        log = self.folder / f"nats-{n}.log"
        command = ["nats-server", "-c", self.folder / f"nats-{n}.conf"]
        server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert any("Server is ready" in line for line in server.stderr), "nats-server did not start"
        with log.open("a") as rest:
            self.processes[n] = (
                server,
                subprocess.Popen(["cat"], stdin=server.stderr, stdout=rest),
            )
        server.stderr.close()

    def kill(self, n):
        for process in self.processes.pop(n):
            process.kill()
            process.wait()

    def __enter__(self):
        for n in range(len(self.ports)):
            self.start(n)
        return self

    def __exit__(self, *exception):
        for n in list(self.processes):
            self.kill(n)

"""SPADE's side: `python -m benchmarks.messaging.spade_peer WORKLOAD local|prosody COUNT`.

`local` is its short cut within a process, and `prosody` has two processes and a server.
Behaviours loop inside `run`, which is quicker than one `run` a message.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import trustme
from spade.agent import Agent
from spade.behaviour import CyclicBehaviour, OneShotBehaviour
from spade.container import Container
from spade.message import Message

from benchmarks.messaging.measure import (
    BODY,
    WARM_UP,
    free_port,
    measured,
    running,
    second_process,
    wait_for_port,
)

CONFIG = """
data_path = "{home}"
certificates = "{home}"
log = {{ warn = "{home}/log" }}
interfaces = {{ "127.0.0.1" }}
c2s_ports = {{ {port} }}
modules_enabled = {{ "roster", "saslauth", "tls", "disco", "ping", "register" }}
modules_disabled = {{ "s2s" }}
allow_registration = true
authentication = "internal_plain"
disable_sasl_mechanisms = {{ "DIGEST-MD5", "SCRAM-SHA-1", "SCRAM-SHA-1-PLUS", "SCRAM-SHA-256",
    "SCRAM-SHA-256-PLUS" }}
storage = "memory"
network_settings = {{ nagle = false }}
ssl = {{ key = "{home}/tls.pem", certificate = "{home}/tls.pem" }}
VirtualHost "localhost"
"""


@contextmanager
def prosody(port: int) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as scratch:
        home, user = Path(scratch), "prosody" if os.geteuid() == 0 else None
        certificate = trustme.CA().issue_cert("localhost")
        certificate.private_key_and_cert_chain_pem.write_to_path(home / "tls.pem")
        (home / "config.lua").write_text(CONFIG.format(home=home, port=port))
        for path in (home, *home.iterdir()) if user else ():
            shutil.chown(path, user)
        command = ("prosody", "-F", "--config", home / "config.lua")
        with running(*command, user=user, cwd=home, stdout=subprocess.DEVNULL):
            wait_for_port(port)
            yield


def message(act: str) -> Message:
    metadata = {"performative": act, "ontology": "bench"}
    return Message(to="echo@localhost", body=BODY, thread="c", metadata=metadata)


class Echo(CyclicBehaviour):
    async def run(self) -> None:
        count = 0
        while received := await self.receive(timeout=3600):
            if received.get_metadata("performative") == "inform":
                count += 1
            else:
                reply = received.make_reply()
                reply.set_metadata("performative", "inform")
                reply.body = str(count).zfill(len(BODY))
                await self.send(reply)


class Driver(OneShotBehaviour):
    def __init__(self, workload: str, count: int) -> None:
        super().__init__()
        self.workload, self.count = workload, count
        self.finished = asyncio.Event()

    async def ask(self) -> int:
        await self.send(message("request"))
        return int((await self.receive(timeout=60)).body)

    async def run(self) -> None:
        await asyncio.sleep(0.2)  # for both presences to reach the server
        for _ in range(WARM_UP):
            await self.ask()
        with measured(self.count):
            for n in range(self.count):
                await (self.ask() if self.workload == "ask" else self.send(message("inform")))
                if n % 100 == 0:
                    await asyncio.sleep(0)
            assert await self.ask() == (0 if self.workload == "ask" else self.count)

    async def on_end(self) -> None:
        self.finished.set()


async def start(name: str, port: int, behaviour: CyclicBehaviour) -> None:
    agent = Agent(f"{name}@localhost", "bench", port=port)
    agent.add_behaviour(behaviour)
    await agent.start(auto_register=True)


async def serve(port: int) -> None:
    await start("echo", port, Echo())
    print("ready", flush=True)
    await asyncio.Event().wait()


async def main(workload: str, path: str, count: int) -> None:
    with ExitStack() as stack:
        stack.enter_context(prosody(port := free_port()))
        if path == "prosody":
            stack.enter_context(second_process(__spec__.name, "serve", port))
        else:
            await start("echo", port, Echo())
        await start("driver", port, driver := Driver(workload, count))
        await driver.finished.wait()


if __name__ == "__main__":
    loop = Container().loop
    if sys.argv[1] == "serve":
        loop.run_until_complete(serve(int(sys.argv[2])))
    loop.run_until_complete(main(sys.argv[1], sys.argv[2], int(sys.argv[3])))
    os._exit(0)  # the agents cannot log out of a server that is gone

"""SPADE's side: `python -m benchmarks.messaging.spade_peer WORKLOAD local|prosody COUNT`.

`local` is its short cut within a process, and `prosody` has two processes and a server.
Behaviours loop inside `run`, which is quicker than one `run` a message.
"""

import asyncio
import os
import sys
from contextlib import ExitStack

from spade.agent import Agent
from spade.behaviour import CyclicBehaviour, OneShotBehaviour
from spade.container import Container
from spade.message import Message

from benchmarks.messaging.measure import (
    BODY,
    WARM_UP,
    free_port,
    measured,
    second_process,
)
from benchmarks.messaging.prosody import prosody


def message(act: str, to: str) -> Message:
    metadata = {"performative": act, "ontology": "bench"}
    return Message(to=to, body=BODY, thread="c", metadata=metadata)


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
    measure = staticmethod(measured)

    def __init__(self, workload: str, count: int, to: str = "echo@localhost") -> None:
        super().__init__()
        self.workload, self.count, self.to = workload, count, to
        self.finished = asyncio.Event()

    async def ask(self) -> int:
        await self.send(message("request", self.to))
        return int((await self.receive(timeout=60)).body)

    async def run(self) -> None:
        await asyncio.sleep(0.2)  # for both presences to reach the server
        for _ in range(WARM_UP):
            await self.ask()
        with self.measure(self.count):
            for n in range(self.count):
                await (
                    self.ask() if self.workload == "ask" else self.send(message("inform", self.to))
                )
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

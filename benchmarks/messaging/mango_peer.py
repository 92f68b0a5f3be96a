"""mango's side: `python -m benchmarks.messaging.mango_peer WORKLOAD local|tcp COUNT`.

It runs on asyncio's own loop, since mango 2.4 fails on uvloop. The FIPA fields travel as metadata
and replies go out in bare tasks, which are its quickest ways.
"""

import asyncio
import sys
from collections.abc import Awaitable
from contextlib import ExitStack
from typing import Any

from mango import Agent, AgentAddress, activate, create_tcp_container, sender_addr

from benchmarks.messaging.measure import BODY, HOST, WARM_UP, free_port, measured, second_process


def tell(agent: Agent, to: AgentAddress, act: str, body: str = BODY) -> Awaitable[bool]:
    return agent.send_message(body, to, performative=act, ontology="bench", conversation_id="c")


class Echo(Agent):
    count = 0

    def handle_message(self, content: str, meta: dict[str, Any]) -> None:
        if meta["performative"] == "inform":
            self.count += 1
        else:
            body = str(self.count).zfill(len(BODY))
            self.replying = asyncio.ensure_future(tell(self, sender_addr(meta), "inform", body))


class Driver(Agent):
    def handle_message(self, content: str, meta: dict[str, Any]) -> None:
        self.reply.set_result(int(content))

    async def ask(self, to: AgentAddress) -> int:
        self.reply: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        await tell(self, to, "request")
        return await self.reply


async def serve(port: int) -> None:
    container = create_tcp_container((HOST, port))
    container.register(Echo(), "echo")
    async with activate(container):
        print("ready", flush=True)
        await asyncio.Event().wait()


async def main(workload: str, path: str, count: int) -> None:
    container = create_tcp_container((HOST, free_port()))
    async with activate(container):
        if workload == "spawn":
            with measured(count):
                for _ in range(count):
                    container.register(Echo())
                await asyncio.sleep(0)
            return
        with ExitStack() as stack:
            if path == "tcp":
                stack.enter_context(second_process(__spec__.name, "serve", port := free_port()))
                echo = AgentAddress((HOST, port), "echo")
            else:
                echo = container.register(Echo()).addr
            await drive(container.register(Driver()), echo, workload, count)


async def drive(driver: Driver, echo: AgentAddress, workload: str, count: int) -> None:
    for _ in range(WARM_UP):
        await driver.ask(echo)
    with measured(count):
        if workload == "ask":
            for _ in range(count):
                await driver.ask(echo)
            return
        for n in range(count):
            await tell(driver, echo, "inform")
            if n % 100 == 0:
                await asyncio.sleep(0)
        assert await driver.ask(echo) == count


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        asyncio.run(serve(int(sys.argv[2])))
    asyncio.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3])))

"""Agents for both sides. SPADE's use nothing of ours, but for the mixin in `Typed`."""

import asyncio
import json
from unittest.mock import patch

from spade.agent import Agent as SpadeAgent
from spade.behaviour import CyclicBehaviour
from spade.container import Container
from spade.message import Message as SpadeMessage

from adsum import Action, Agent, Concept, Refuse, on
from adsum.spade import AdsumMixin

PATIENCE = 60


class Greeting(Concept):
    text: str


class Greet(Action[Greeting]):
    name: str


class Repeat(Action[str]):
    text: str
    times: int = 1


class Count(Action[int]):
    pass


class Greeter(Agent):
    services = ("greeting",)

    @on.request
    async def greet(self, action: Greet) -> Greeting:
        if not action.name:
            raise Refuse("who are you?")
        return Greeting(text=f"Hello, {action.name}")

    @on.request
    async def repeat(self, action: Repeat) -> str:
        return action.text * action.times

    @on.request
    async def shout(self, text: str) -> str:
        return text.upper()

    @on.subscribe
    async def count(self, query: Count):
        yield 1
        yield 2


class Listen(CyclicBehaviour):
    async def run(self):
        if message := await self.receive(timeout=3600):
            self.agent.heard.put_nowait(message)


class Plain(SpadeAgent):
    """A SPADE agent whose moves the test makes. `route` finds the way to one of ours."""

    def __init__(self, *arguments, **options):
        # Left alone, SPADE makes uvloop the policy of the whole process, and keeps its first loop.
        with patch("spade.container.get_or_create_eventloop", asyncio.get_running_loop):
            Container().reset()
        super().__init__(*arguments, **options)

    async def setup(self):
        self.heard = asyncio.Queue()
        self.add_behaviour(Listen())

    async def hear(self):
        return await asyncio.wait_for(self.heard.get(), PATIENCE)

    async def say(self, message):
        await self.behaviours[0].send(message)

    async def tell(self, agent, body, act="request", thread=None, **metadata):
        to, more = self.route(agent)
        body = body if isinstance(body, str) else json.dumps(body)
        metadata = {"performative": act, **more, **metadata}
        await self.say(SpadeMessage(to=to, body=body, thread=thread, metadata=metadata))

    async def call(self, agent, body, **metadata):
        await self.tell(agent, body, **metadata)
        answer = await self.hear()
        return answer.get_metadata("performative"), answer.body

    async def answer(self, body, act=None):
        question = await self.hear()
        reply = question.make_reply()
        reply.body, reply.metadata = body, dict(question.metadata)  # SPADE 4.1.2 shares one dict
        if act:
            reply.set_metadata("performative", act)
        await self.say(reply)
        return question


class Typed(AdsumMixin, Plain):
    pass


def watch(agent, address):
    """Subscribe, and give a function that waits for a presence with some status."""
    seen = asyncio.Queue()
    agent.client.add_event_handler("presence", seen.put_nowait)
    agent.presence.subscribe(address)

    async def until(status):
        async with asyncio.timeout(PATIENCE):
            while status not in (presence := await seen.get())["status"]:
                pass
        return presence["type"]

    return until

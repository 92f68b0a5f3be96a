"""A stateless agent that a test can block, which `adsum up` loads from this file."""

import asyncio

from adsum import Action, Agent, Concept, on


class Grain(Concept):
    n: int
    sticks: bool = False


class Passed(Action[int]):
    pass


class Sieve(Agent):
    def __init__(self):
        self.passed, self.unstuck = 0, asyncio.Event()

    @on.inform
    async def sift(self, grain: Grain) -> None:
        if grain.sticks:
            await self.unstuck.wait()
        self.passed += 1

    @on.request
    async def count(self, action: Passed) -> int:
        return self.passed

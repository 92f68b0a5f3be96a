"""People to test with."""

import asyncio

from adsum_ontologies import imatch as say


class User:
    """A participant and their personal agent."""

    @classmethod
    async def join(cls, platform, name, /, rules=(), **profile):
        self = cls()
        self.name = name
        self.client = await platform.attach(name, operator=False)
        self.agent = (await self.client.ask("imatch", say.Join())).agent
        await self.ask(say.SetRules(rules=rules))
        await self.ask(say.SetProfile(**{"contact": f"{name}-phone"} | profile))
        return self

    async def ask(self, action):
        return await self.client.ask(self.agent, action)

    async def show(self):
        return await self.ask(say.Show())

    async def until(self, condition):
        """Poll until the overview meets a condition, which is quick on either kind of clock."""
        for _ in range(6000):
            if condition(overview := await self.show()):
                return overview
            await asyncio.sleep(0.02)
        raise AssertionError(overview)

    async def match(self, status="suggested"):
        def found(overview):
            return [match for match in overview.matches if match.status == status]

        return found(await self.until(found))[0]

    async def decide(self, accept=True):
        return await self.ask(say.Decide(match=(await self.match()).id, accept=accept))


async def introduce(one, other):
    await one.decide()
    await other.decide()
    return await one.match("introduced"), await other.match("introduced")

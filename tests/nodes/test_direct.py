"""A leaf in its hub's process, on the virtual clock."""

import asyncio

from adsum import Action, Agent, Platform, State, on


class WhereAreYou(Action[str]):
    pass


class Rover(Agent[State]):
    @on.request
    async def where(self, action: WhereAreYou) -> str:
        return self.node_name


async def test_an_agent_moves_to_a_leaf_that_shares_the_virtual_clock(platform):
    await platform.spawn(Rover, "rover")
    async with Platform(node="phone", join=platform) as phone:
        phone.install(Rover)
        await phone.settle()
        await platform.ams.move("rover", "phone")
        await asyncio.sleep(86_400)
        assert await platform.ask("rover", WhereAreYou()) == "phone"
        assert phone.now() == platform.now()
    assert not (await platform.ams.nodes())["phone"].online

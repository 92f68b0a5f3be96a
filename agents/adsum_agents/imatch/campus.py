"""What matchmakers and personal agents have in common: whom they trust, and how they refuse."""

import asyncio
from typing import Any

from adsum import AID, Agent, AskError, Failed, Message, Refuse

SERVICE = MATCHMAKER = "imatch"
PREFIX = "imatch-"
"""What the name of a personal agent begins with."""
FEDERATION_DEPTH = 3


def sender(message: Message) -> AID:
    """Who sent a message, as the platform stamped it."""
    return AID.of(message.sender)


async def matchmakers(agent: Agent[Any]) -> dict[str, AID]:
    """The matchmaker of this campus and of each federated one, by platform.

    Any participant can list a service, so only the name that a campus gives its own one counts.
    """
    found = await agent.df.find(SERVICE, depth=FEDERATION_DEPTH)
    return {one.platform: one for one in found if one.local == MATCHMAKER}


async def colleague(agent: Agent[Any], message: Message) -> AID:
    """The sender, if it is a personal agent of this campus or of a federated one."""
    who = sender(message)
    if who.local.startswith(PREFIX):
        if who.platform == agent.aid.platform:
            if agent.sender_is_operator:
                return who
        elif who.platform in await matchmakers(agent):
            return who
    raise Refuse("this is only for personal agents of federated campuses", code="unauthorised")


async def is_matchmaker(agent: Agent[Any], who: AID) -> bool:
    """Whether this is the matchmaker of this campus or of a federated one."""
    if who.platform == agent.aid.platform:
        return who.local == MATCHMAKER and agent.sender_is_operator
    return who in (await matchmakers(agent)).values()


def is_gone(error: AskError) -> bool:
    """Whether an ask failed because the other agent, or its side of the match, is no more."""
    return error.reason.code in ("unknown-agent", "unknown-match")


async def exists(agent: Agent[Any], name: str) -> bool:
    """Whether there is an agent or a client of this name on the platform."""
    try:
        await agent.ams.describe(name)
    except Failed:
        return False
    return True


def wipe_traces(agent: Agent[Any], leaver: AID) -> None:
    """Scrub storage now, and again once the leaver has ended and all mail about it can go."""

    async def afterwards() -> None:
        for pause in (0.1, 0.5, 2, 10, 30):
            await asyncio.sleep(pause)
            if not await exists(agent, leaver):
                break
        async with agent.turn():
            agent.scrub()
        agent.erase_dead_letters(lambda lost: leaver in (lost.sender, *lost.receiver))

    agent.scrub()
    agent.background(afterwards())

"""What matchmakers and personal agents have in common: whom they trust, and how they refuse."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from adsum import AID, Agent, AskError, Message, Refuse

SERVICE = "imatch"
PREFIX = "imatch-"
"""What the name of a personal agent begins with."""
FEDERATION_DEPTH = 3


def sender(message: Message) -> AID:
    """Who sent a message, as the platform stamped it."""
    return AID.of(message.sender)


async def matchmakers(agent: Agent[Any]) -> dict[str, AID]:
    """The matchmaker of this campus and of each federated one, by platform."""
    return {one.platform: one for one in await agent.df.find(SERVICE, depth=FEDERATION_DEPTH)}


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


def is_gone(error: AskError) -> bool:
    """Whether an ask failed because the other agent, or its side of the match, is no more."""
    return error.reason.code in ("unknown-agent", "unknown-match")


@contextmanager
def refusing() -> Iterator[None]:
    """Answer bad input with `refuse` and its cause."""
    try:
        yield
    except ValueError as error:
        raise Refuse(str(error), code="bad-input") from None

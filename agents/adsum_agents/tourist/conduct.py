"""What the agents of Tourist City have in common."""

from typing import TYPE_CHECKING, Any

from adsum import AID, Agent, Message, Refuse
from adsum_agents.tourist.geo import Point
from adsum_ontologies.tourist import Atlas, Nearby

if TYPE_CHECKING:
    from adsum_agents.tourist.tours import Planner

TOURIST, MONITOR = "tourist-", "monitor-"
"""What the names of these agents begin with. The rest is random, so that it names nobody."""

PROGRAM = "platform"
"""The name under which the program that runs a node speaks. On a leaf, `:NODE` follows."""


def sender(agent: Agent[Any], message: Message) -> str:
    """Who sent a message: a local name, or the whole name of another platform's agent."""
    who = AID.of(message.sender)
    return who.local if who.platform == agent.aid.platform else str(who)


def speaker(agent: Agent[Any], message: Message) -> str:
    """As `sender`, but the program on a participant's leaf is that participant."""
    who = sender(agent, message)
    return who if agent.sender_is_operator else who.removeprefix(f"{PROGRAM}:")


def unauthorised(text: str) -> Refuse:
    return Refuse(text, code="unauthorised")


def position(query: Nearby) -> Point | None:
    return None if query.lat is None or query.lon is None else Point(query.lat, query.lon)


def planner_of(atlas: Atlas) -> "Planner":
    """NumPy is imported here, on the thread that computes."""
    from adsum_agents.tourist.tours import Planner

    return Planner.of(atlas)

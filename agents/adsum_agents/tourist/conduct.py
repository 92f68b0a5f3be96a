"""What the agents of Tourist City have in common."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from adsum import AID, Agent, Concept, Message, Refuse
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


def about(visitor: str, agent: str) -> Callable[[Message], bool]:
    """Whether a message is from or to a visitor, their leaf or agent, or its content names them."""
    names = {visitor, f"{PROGRAM}:{visitor}", f"node:{visitor}", agent}
    either = f"{re.escape(visitor)}|{re.escape(agent)}"
    named = re.compile(rf'\b(visitor|agent)"?[\s:]+"?({either})(?![\w.-])')  # in JSON or in SL

    def check(message: Message) -> bool:
        content = message.content
        text = content.model_dump_json() if isinstance(content, Concept) else str(content)
        ends = {AID.of(end).local for end in (message.sender, *message.receiver)}
        return bool(names & ends or (message.ontology in (None, "tourist") and named.search(text)))

    return check


def unauthorised(text: str) -> Refuse:
    return Refuse(text, code="unauthorised")


def position(query: Nearby) -> Point | None:
    return None if query.lat is None or query.lon is None else Point(query.lat, query.lon)


@lru_cache(maxsize=1)
def planner_of(atlas: Atlas) -> Planner:
    """One for all of a node's agents. NumPy is imported here, on the thread that computes."""
    from adsum_agents.tourist.tours import Planner

    return Planner.of(atlas)

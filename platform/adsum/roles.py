"""Agents with a participant's side of a protocol built in. They can be combined."""

from adsum.agent import Agent
from adsum.kernel.agent import S
from adsum.protocols import auctions, brokering, conditional, knowledge


class Knowledgeable(knowledge.Knowledgeable[S], Agent[S]):
    """Answers SL queries from its `facts`."""


class Conditional(conditional.Conditional[S], Agent[S]):
    """Answers `request-when` and `request-whenever`."""


class Bidder(auctions.Bidder[S], Agent[S]):
    """Bids in English and Dutch auctions."""


class Propagating(brokering.Propagating[S], Agent[S]):
    """Takes part in `propagate`."""


class Broker(brokering.Broker[S], Agent[S]):
    """Passes messages on to the agents that match: fipa-brokering and fipa-recruiting."""

    services = ("fipa-broker",)

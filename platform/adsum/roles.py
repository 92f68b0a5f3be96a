"""Agents with a participant's side of a protocol built in. They can be combined."""

from typing import Any

from adsum.agent import Agent
from adsum.protocols import auctions, brokering, conditional, knowledge


class Knowledgeable[S = Any](knowledge.Knowledgeable[S], Agent[S]):
    """Answers SL queries from its `facts`."""


class Conditional[S = Any](conditional.Conditional[S], Agent[S]):
    """Answers `request-when` and `request-whenever`."""


class Bidder[S = Any](auctions.Bidder[S], Agent[S]):
    """Bids in English and Dutch auctions."""


class Propagating[S = Any](brokering.Propagating[S], Agent[S]):
    """Takes part in `propagate`."""


class Broker[S = Any](brokering.Broker[S], Agent[S]):
    """Passes messages on to the agents that match: fipa-brokering and fipa-recruiting."""

    services = ("fipa-broker",)

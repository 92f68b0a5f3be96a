"""What auctioneers, brokers and propagating agents say."""

from pydantic import Field

from adsum_ontologies.aid import AID
from adsum_ontologies.concept import Action, Concept, Ontology, Predicate
from adsum_ontologies.management import DFAgentDescription


class AuctionStarted(Predicate):
    item: str


class Asking(Concept):
    """The price of one round, and a bidder's proposal to pay it."""

    item: str
    price: float


class AuctionEnded(Predicate):
    """With no `winner`, the item was not sold."""

    item: str
    winner: AID | None = None
    price: float | None = None


class Pay(Action[None]):
    """The auctioneer's request to the winner."""

    item: str
    price: float


class Forward(Concept):
    """An ACL message, for the agents whose DF entries match `wanted`."""

    wanted: DFAgentDescription
    message: str
    limit: int = Field(100, ge=1, le=1000)
    within: float = Field(30, gt=0, le=3600)
    hops: int = Field(0, ge=0, le=16)
    """How many more times a `propagate` is passed on."""


class Proxied(Predicate):
    """The agents that a broker has sent the message to."""

    agents: tuple[AID, ...]


class Relayed(Predicate):
    """One agent's answer, as the broker got it."""

    agent: AID
    act: str
    content: str | None = None
    language: str | None = None


INTERACTION = Ontology(
    "adsum-interaction", AuctionStarted, Asking, AuctionEnded, Pay, Forward, Proxied, Relayed
)

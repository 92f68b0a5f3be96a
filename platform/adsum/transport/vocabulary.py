"""What the stewards of a hub and its leaves say to each other."""

from typing import Annotated

from adsum_ontologies import Action, Concept, Ontology, Private
from adsum_ontologies.management import DFAgentDescription


class Card(Concept):
    """A name on a leaf, which may be only `claimed`, no longer `here`, or not yet `settled`."""

    name: str
    kind: str = "client"
    durable: bool = False
    entry: DFAgentDescription | None = None
    claimed: bool = False
    here: bool = True
    settled: bool = True


class Conflicts(Concept):
    """The reported names that belong to someone else."""

    names: tuple[str, ...] = ()


class Report(Action[Conflicts], name="node-report"):
    cards: tuple[Card, ...] = ()
    classes: tuple[str, ...] = ()


class Hello(Concept):
    """A leaf's first message on each link."""

    version: int
    node: str
    identity: int
    report: Report


class Welcome(Concept):
    """The hub's answer. `departed` are the leaf's own agents that now live elsewhere."""

    refusal: str = ""
    platform: str = ""
    hub: str = ""
    conflicts: tuple[str, ...] = ()
    killed: tuple[str, ...] = ()
    departed: tuple[str, ...] = ()
    operator: bool = False


class Grant(Concept, name="node-grant"):
    """The agent's present epoch, and the next node on its way."""

    epoch: Annotated[int, Private]
    via: str


class Permit(Action[Grant], name="node-permit"):
    """Ask the hub whether an agent may go to a node."""

    name: str
    kind: str
    node: str
    clone: bool = False


class Transfer(Action[None], name="node-transfer"):
    """Take an agent's image to a node. A clone has no `epoch`."""

    name: str
    node: str
    image_data: Annotated[bytes, Private]
    epoch: Annotated[int | None, Private] = None


class Settle(Action[bool], name="node-settle"):
    """Claim an agent in transit by replacing its epoch. Of all its copies, the first wins."""

    name: str
    epoch: Annotated[int, Private]
    new_epoch: Annotated[int, Private]


class Fits(Action[None], name="node-fits"):
    """Ask a node whether its class takes the state and the settings in an image."""

    name: str
    image_data: Annotated[bytes, Private]


NODES = Ontology(
    "adsum-nodes", Card, Conflicts, Report, Hello, Welcome, Grant, Permit, Transfer, Settle, Fits
)

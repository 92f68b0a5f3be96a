"""FIPA agent management (SC00023): what the AMS and the DF are asked, and what they answer.

Every slot of a description is optional, because a description is also a search template.
"""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from adsum_ontologies.aid import AID
from adsum_ontologies.concept import Action, Concept, Ontology


class AsSet:
    """Makes SL write a tuple as `(set …)`: `Annotated[tuple[str, ...], AsSet]`."""


class AnyTerm:
    """Lets a field take an SL term that its type has no place for, as the term's text."""


Names = Annotated[tuple[str, ...], AsSet]
Constant = bool | int | float | str


class Property(Concept):
    """A named fact about a service. In a template, no value matches any value."""

    name: str
    value: Annotated[Constant | tuple[Constant, ...] | None, AnyTerm] = None


class ServiceDescription(Concept):
    """One service that an agent offers."""

    name: str | None = None
    type: str | None = None
    ownership: str | None = None
    protocols: Names = ()
    ontologies: Names = ()
    languages: Names = ()
    properties: Annotated[tuple[Property, ...], AsSet] = ()


class DFAgentDescription(Concept):
    """An agent's entry in the DF. It lapses at `lease_time`, if there is one."""

    name: AID | None = None
    services: Annotated[tuple[ServiceDescription, ...], AsSet] = ()
    protocols: Names = ()
    ontologies: Names = ()
    languages: Names = ()
    lease_time: datetime | None = None
    scope: Names = ()


class AMSAgentDescription(Concept):
    """An agent's entry in the AMS. `state` is its place in the life cycle."""

    name: AID | None = None
    ownership: str | None = None
    state: str | None = None


class SearchConstraints(Concept):
    """How far a search goes. Unset, it stays in one DF and gives one result; -1 lifts a limit."""

    max_depth: int | None = None
    max_results: int | None = None
    search_id: str | None = None


class APService(Concept):
    """A service of the platform itself, such as a transport."""

    name: str | None = None
    type: str | None = None
    addresses: tuple[str, ...] = ()


class APDescription(Concept):
    """A platform's name and services."""

    name: str
    ap_services: tuple[APService, ...] = ()


Description = DFAgentDescription | AMSAgentDescription


class Register(Action[None], positional=True):
    """Add an entry."""

    description: Description


class Deregister(Action[None], positional=True):
    """Remove the entry that has this description's name."""

    description: Description


class Modify(Action[None], positional=True):
    """Replace the whole entry that has this description's name."""

    description: Description


class Search(Action[tuple[Description, ...]], positional=True):
    """Find the entries that match a template: all of them, unless constraints are given."""

    template: Description
    constraints: SearchConstraints = Field(
        default_factory=lambda: SearchConstraints(max_results=-1)
    )


class GetDescription(Action[APDescription], positional=True):
    """Ask the AMS to describe its platform."""


MANAGEMENT = Ontology(
    "fipa-agent-management",
    Property,
    ServiceDescription,
    DFAgentDescription,
    AMSAgentDescription,
    SearchConstraints,
    APService,
    APDescription,
    Register,
    Deregister,
    Modify,
    Search,
    GetDescription,
)

"""Software that is not an agent: its descriptions, and what its wrapper can be asked."""

from typing import Any

from pydantic import Field, JsonValue

from adsum_ontologies.aid import AID
from adsum_ontologies.concept import Action, Concept, Ontology, Predicate


class Operation(Concept):
    name: str
    doc: str = ""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """A JSON Schema of its arguments."""


class SoftwareDescription(Concept):
    name: str
    type: str
    wrapper: AID | None = None
    """The agent that registered it."""
    doc: str = ""
    operations: tuple[Operation, ...] = ()
    events: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    """What `achieve` can set."""


class RegisterSoftware(Action[None]):
    """List software under a new name."""

    description: SoftwareDescription


class ModifyDescription(Action[None]):
    """Replace a description that you registered."""

    description: SoftwareDescription


class DeregisterSoftware(Action[None]):
    """Remove a description that you registered."""

    name: str


class Registered(Predicate):
    """Software of this name is listed."""

    name: str


class FindSoftware(Action[tuple[SoftwareDescription, ...]]):
    """The descriptions that have this name, type and operation."""

    name: str | None = None
    type: str | None = None
    operation: str | None = None

    def matches(self, software: SoftwareDescription) -> bool:
        return (
            self.name in (None, software.name)
            and self.type in (None, software.type)
            and self.operation in (None, *(operation.name for operation in software.operations))
        )


class Init(Action[str]):
    """Connect to software. The result names the instance, which only you can use."""

    software: str


class Invoke(Action[JsonValue]):
    """Call one operation."""

    instance: str
    operation: str
    arguments: dict[str, JsonValue] = Field(default_factory=dict)


class Achieve(Action[dict[str, JsonValue]]):
    """Give an instance's parameters these values. The result is all its parameters."""

    instance: str
    parameters: dict[str, JsonValue] = Field(default_factory=dict)


class StoreSoftware(Action[None]):
    """Save an instance's parameters and state under a name of yours."""

    instance: str
    name: str = Field(max_length=200)


class RestoreSoftware(Action[None]):
    """Load what you stored under that name into an instance of the same software."""

    instance: str
    name: str


class SoftwareEvent(Concept):
    name: str
    value: JsonValue = None


class SoftwareEvents(Action[SoftwareEvent]):
    """An instance's events, or those of one name."""

    instance: str
    name: str | None = None


class SuspendSoftware(Action[None]):
    """Refuse calls, and hold back events, until the instance is resumed."""

    instance: str


class ResumeSoftware(Action[None]):
    """End a suspension."""

    instance: str


class Close(Action[None]):
    """Drop an instance."""

    instance: str


SOFTWARE = Ontology(
    "fipa-software",
    *(Operation, SoftwareDescription, Registered, FindSoftware),
    *(RegisterSoftware, ModifyDescription, DeregisterSoftware),
    *(Init, Invoke, SoftwareEvent, SoftwareEvents, SuspendSoftware, ResumeSoftware, Close),
    *(Achieve, StoreSoftware, RestoreSoftware),
)

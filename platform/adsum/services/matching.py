"""FIPA's template matching (SC00023, 6.2.4). As in JADE, only property names mind their case."""

from collections.abc import Hashable, Iterator
from typing import Any

from adsum_ontologies import AID, Concept
from adsum_ontologies.management import DFAgentDescription, Property, ServiceDescription

_SEQUENCES = ("addresses", "value")
_IGNORED = ("wire_tag", "lease_time", "scope")


def matches(template: Any, entry: Any, *, ordered: bool = False) -> bool:
    """Whether each slot that the template fills is met by the entry."""
    if isinstance(template, AID):
        return (
            isinstance(entry, AID)
            and template.casefold() == entry.casefold()
            and matches(template.addresses, entry.addresses, ordered=True)
        )
    if isinstance(template, Concept):
        if type(entry) is not type(template):
            return False
        if isinstance(template, Property) and template.name != vars(entry)["name"]:
            return False
        return all(
            matches(wanted, getattr(entry, slot), ordered=slot in _SEQUENCES)
            for slot, wanted in vars(template).items()
            if wanted is not None and wanted != () and slot not in _IGNORED
        )
    if isinstance(template, tuple):
        if not isinstance(entry, tuple):
            return False
        rest = iter(entry)
        return all(
            any(matches(wanted, item) for item in (rest if ordered else entry))
            for wanted in template
        )
    return _constant(template) == _constant(entry)


def _constant(value: Any) -> Hashable:
    return value.casefold() if isinstance(value, str) else (isinstance(value, bool), value)


def keys(description: DFAgentDescription) -> Iterator[Hashable]:
    """Index keys. An entry can match a template only if it has all the template's keys."""
    yield from _listed("agent", description)
    for service in description.services:
        yield from _service_keys(service)


def keys_suffice(template: DFAgentDescription) -> bool:
    """Whether every entry that has all the template's keys matches it."""
    return template.name is None and all(
        not service.properties and len(set(_service_keys(service))) == 1
        for service in template.services
    )


def _service_keys(service: ServiceDescription) -> Iterator[Hashable]:
    yield from _listed("service", service)
    for slot in ("name", "type", "ownership"):
        if (value := getattr(service, slot)) is not None:
            yield slot, value.casefold()
    for fact in service.properties:
        yield "property", fact.name
        if fact.value is not None and not isinstance(fact.value, tuple):
            yield "property", fact.name, _constant(fact.value)


def _listed(level: str, part: DFAgentDescription | ServiceDescription) -> Iterator[Hashable]:
    for slot in ("protocols", "ontologies", "languages"):
        for value in getattr(part, slot):
            yield level, slot, value.casefold()

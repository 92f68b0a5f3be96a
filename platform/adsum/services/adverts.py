"""Keeps each local agent's DF entry in step with its life."""

from collections.abc import Iterable
from functools import lru_cache

from adsum.acl.content import from_json, to_json
from adsum.kernel.blueprint import blueprint_of
from adsum.kernel.cell import Cell
from adsum.kernel.mail import PROTOCOLS
from adsum.kernel.node import Node
from adsum.services.directory import Directory, Entry
from adsum_ontologies.management import ServiceDescription

Offered = str | ServiceDescription

_NOTE = "df"


def service_descriptions(services: Offered | Iterable[Offered]) -> tuple[ServiceDescription, ...]:
    """Full descriptions, where a plain name stands for a service of that name and type."""
    if isinstance(services, Offered):
        services = (services,)
    return tuple(
        ServiceDescription(name=service, type=service) if isinstance(service, str) else service
        for service in services
    )


@lru_cache(maxsize=256)
def _declared(kind: type, services: Offered | tuple[Offered, ...]) -> Entry:
    blueprint = blueprint_of(kind)
    protocols = {PROTOCOLS[act] for act in blueprint.by_class if act in PROTOCOLS}
    return Entry(
        services=service_descriptions(services),
        protocols=tuple(sorted(protocols)),
        ontologies=tuple(blueprint.ontologies),
        languages=("fipa-sl", "json"),
    )


class Adverts:
    """An agent is listed with its `services` until it changes its entry, which is then noted."""

    def __init__(self, node: Node, directory: Directory) -> None:
        self._node = node
        self._directory = directory
        self._own_change = False
        node.observers.append(self)
        directory.watchers.append(self._note)

    def created(self, cell: Cell) -> None:
        if cell.notes and _NOTE in cell.notes:
            self._put(cell.name, from_json(cell.notes[_NOTE], Entry | None))
        elif services := getattr(cell.agent, "services", None):
            hashable = services if isinstance(services, Offered) else tuple(services)
            entry = _declared(cell.blueprint.kind, hashable)
            self._put(cell.name, entry.model_copy(update={"name": cell.router.aid(cell.name)}))

    def changed(self, cell: Cell) -> None:
        pass

    def ended(self, cell: Cell, reason: str) -> None:
        if reason != "move" and cell.name in self._directory.entries:
            self._put(cell.name, None)

    def _put(self, name: str, entry: Entry | None) -> None:
        self._own_change = True
        try:
            self._directory.put(name, entry)
        finally:
            self._own_change = False

    def _note(self, name: str, old: Entry | None, new: Entry | None) -> None:
        if not self._own_change and (cell := self._node.cells.get(name)):
            cell.note(_NOTE, to_json(new))

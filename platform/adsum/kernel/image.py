"""An agent as data: what is stored, moved and cloned. Code is never part of it."""

from typing import TYPE_CHECKING, Any

from adsum.kernel.agent import BaseAgent
from adsum.kernel.blueprint import blueprint_of
from adsum.kernel.errors import Refuse
from adsum.kernel.journal import FORMAT, Tables
from adsum.kernel.keeper import Keeper
from adsum.kernel.settings import settings_as_data, settings_of
from adsum.kernel.wire import from_stored, to_wire

if TYPE_CHECKING:
    from adsum.kernel.cell import Cell
    from adsum.kernel.node import Node

ROWS = "rows "
"""Begins the name of each table of the agent's store."""


class Dormant(BaseAgent[Any]):
    """Stands in for an agent whose class is not installed. It keeps its state and its mail."""


def likeness_of(cell: Cell, *, store: bool = True) -> Tables:
    """What a clone begins with: class, settings, state, step and store."""
    blueprint, keeper = cell.blueprint, cell.keeper
    dormant = blueprint.kind is Dormant
    settings = cell.settings if dormant else settings_as_data(blueprint.kind, cell.settings)
    image: Tables = {"agent": {"format": FORMAT, "kind": cell.kind, "settings": settings}}
    if keeper is not None:
        image["agent"] |= {"state": keeper.present_state(), "place": keeper.saved_place}
    if keeper is not None and store:
        image |= {ROWS + name: rows for name, rows in keeper.tables().items()}
    return image


def image_of(cell: Cell) -> Tables:
    """All of an agent, its mail included."""
    image = likeness_of(cell)
    image["notes"] = dict(cell.notes or {})
    image["marks"] = dict(cell.marks or {})
    image["inbox"] = {place: to_wire(mail) for place, mail in enumerate(cell.open_mail(), 1)}
    if cell.keeper is not None:
        cell.keeper.describe(image)
    return image


def dormant_cell(node: Node, name: str, image: Tables) -> Cell:
    """A cell that holds an image, and has yet to be given its class."""
    facts = image["agent"]
    if facts["format"] > FORMAT:
        raise ValueError(f"{name} is in format {facts['format']}; this release reads {FORMAT}")
    cell = node.build(Dormant, name, facts["settings"])
    cell.agent._port = cell
    cell.kind, cell.failed = facts["kind"], "dormant"
    cell.error = f"its class {cell.kind!r} is not installed"
    cell.notes = image.get("notes") or None
    cell.marks = image.get("marks") or None
    for serial, stored in sorted(image.get("inbox", {}).items()):
        mail = from_stored(stored)
        mail.serial = serial
        cell.box.append(mail)
    if "state" in facts:
        keeper = cell.keeper = node.new_keeper(cell, image)
        for table, rows in image.items():
            if table.startswith(ROWS):
                keeper.store.table(table.removeprefix(ROWS)).rows.update(rows)
    return cell


def check_fits(node: Node, name: str, image: Tables) -> None:
    """Raise `Refuse` unless the image's class is installed, and takes its state and settings."""
    facts = image["agent"]
    kind = node.class_named(facts["kind"])
    try:
        settings_of(kind, facts["settings"])
        if "state" in facts:
            trial = node.build(kind, name, {})
            Keeper(trial, image).take_class()
    except Exception as error:
        text = f"{name} cannot start on node {node.name!r}: {error}"
        raise Refuse(text, code="cannot-start") from None


def embody(cell: Cell, kind: type[BaseAgent[Any]]) -> None:
    """Give a dormant cell its class. If what it holds does not fit that, raise and leave it."""
    blueprint = blueprint_of(kind)
    settings = settings_of(kind, cell.settings)
    before = cell.blueprint, cell.settings, cell.agent
    cell.blueprint, cell.settings, cell.agent = blueprint, settings, kind.__new__(kind)
    try:
        if cell.keeper is not None:
            cell.keeper.take_class()
        elif blueprint.state or blueprint.steps:
            cell.node.keep(cell, None)
        cell.node.rebuild(cell)
    except BaseException:
        cell.blueprint, cell.settings, cell.agent = before
        raise
    cell.capacity, cell.failed, cell.error = kind.mailbox_size, "", None

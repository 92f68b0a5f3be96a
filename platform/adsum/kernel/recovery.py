"""Brings back what a node had stored, and stores its dead letters."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from adsum.acl.errors import MAX_SIZE
from adsum.kernel.dead_letters import DeadLetter
from adsum.kernel.journal import Journal, Tables
from adsum.kernel.outbox import ORPHANS, Outbox
from adsum.kernel.router import Router
from adsum.kernel.wire import from_stored, to_wire
from adsum_ontologies.common import Reason

if TYPE_CHECKING:
    from adsum.kernel.node import Node

_DEAD_LETTERS = "!dead-letters"


def recover(node: Node, journal: Journal, logs: dict[str, Tables]) -> None:
    """Make each stored agent a dormant one, which accepts mail until its class is installed."""
    _keep_dead_letters(node.router, journal, logs.get(_DEAD_LETTERS, {}))
    for name, image in logs.items():
        if name.startswith(ORPHANS):
            node.unsent.append(Outbox(node.router, journal, name, image))
        elif not name.startswith("!") and "agent" in image:
            node.restore(name, image, stored=True)


def _keep_dead_letters(router: Router, journal: Journal, stored: Tables) -> None:
    letters = router.dead_letters
    for number, (at, wire, reason) in sorted(stored.get("letters", {}).items()):
        mail, when = from_stored(wire), datetime.fromtimestamp(at, UTC)
        why = Reason.model_validate_json(reason)
        letters.add(DeadLetter(number, when, mail, why, router.message_of))
    letters.total = stored.get("count", {}).get("total", 0)

    def store(number: int, letter: DeadLetter | None) -> None:
        change = journal.change(_DEAD_LETTERS)
        change.tables["count"]["total"] = letters.total
        change.tables["letters"][number] = None
        if letter is None:
            return
        try:
            wire = to_wire(letter.mail)
        except TypeError, ValueError:
            return  # content that has no wire form cannot outlast the process
        if wire.data is not None and len(wire.data) > MAX_SIZE:
            wire.data = None
        reason = letter.reason.model_dump_json()
        change.tables["letters"][number] = (letter.at.timestamp(), wire, reason)

    def wipe() -> None:
        journal.change(_DEAD_LETTERS).scrub = True

    letters.watchers.append(store)
    letters.on_erase = wipe

"""Mail that a stateless agent has taken, and that a crash of its node would take with it.

An acknowledgement says which one-way mail is still unhandled. The sender's node keeps that, and
asks again from time to time. If the agent is then gone or has started afresh, the senders are told.
Questions and answers need none of this, since an ask has a deadline.
"""

from typing import TYPE_CHECKING

from adsum.kernel.cell import Cell
from adsum.kernel.mail import Mail
from adsum.transport.frames import Ack

if TYPE_CHECKING:
    from adsum.transport.courier import Courier

_LISTED = 32
"""A longer mailbox is listed only on request."""


def one_way(mail: Mail) -> bool:
    return not mail.wants and mail.re is None


class Custody:
    """The receiver's side: which nodes wait to hear that an agent has handled their mail."""

    def __init__(self, courier: Courier) -> None:
        self._courier = courier
        self._waiting: dict[Cell, dict[str, int]] = {}
        """By origin: the last serial taken."""
        courier.node.observers.append(self)

    def describe(self, ack: Ack, cell: Cell, *, asked: bool) -> None:
        """Fill in an acknowledgement as it leaves, by when its mail is mostly handled."""
        if cell.stop_reason in ("move", "fenced"):  # its mail goes with it
            ack.unhandled = None
        elif (
            cell.box or cell.mail or any(handler.concurrent for handler in cell.blueprint.handlers)
        ):
            ack.unhandled = _unhandled(cell) if asked or len(cell.box) <= _LISTED else None
        if ack.unhandled != () and self._courier.node.cells.get(cell.name) is cell:
            origins = self._waiting.setdefault(cell, {})
            origins[ack.origin] = max(ack.upto, origins.get(ack.origin, 0))
        elif cell in self._waiting:
            self._waiting[cell].pop(ack.origin, None)

    def created(self, cell: Cell) -> None:
        pass

    changed = created

    def ended(self, cell: Cell, reason: str) -> None:
        """An agent that ends returns its own mail, so no other node should report it lost."""
        travels = reason in ("move", "fenced")
        for origin, upto in self._waiting.pop(cell, {}).items():
            ack = Ack(cell.name, origin, upto, cell.capacity)
            ack.unhandled = _unhandled(cell) if travels else ()
            self._courier.peer(origin).acknowledge(ack)


def _unhandled(cell: Cell) -> tuple[int, ...]:
    return () if cell.durable else tuple(mail.id for mail in cell.open_mail() if one_way(mail))

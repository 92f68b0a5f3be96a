"""The steps of a move that are the same on every kind of network."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from adsum.kernel.cell import Cell
from adsum.kernel.durable import DurableKeeper
from adsum.kernel.errors import Refuse, SpawnError
from adsum.kernel.image import image_of, likeness_of
from adsum.kernel.journal import Tables
from adsum.kernel.lifecycle import Life, after
from adsum.kernel.scheduler import Waiter
from adsum.transport.courier import Courier

PATIENCE = 10.0
"""Seconds that a move waits for the agent's turn to end, and again for its mail to arrive."""


def _life(cell: Cell) -> Life:
    """An agent that has failed on this node may do better on another."""
    return Life.ACTIVE if cell.failed == "failed" else cell.life


def check_movable(cell: Cell) -> None:
    after("move", _life(cell), cell.name)
    try:
        likeness_of(cell, store=False)
    except SpawnError as error:
        raise Refuse(str(error), code="not-mobile") from None


async def as_move(cell: Cell, move: Coroutine[Any, Any, None]) -> None:
    """Put an agent in transit, and run its move as the task that tends it."""
    supervisor = cell.node.supervisor
    try:
        if cell in supervisor.tending:
            raise Refuse(f"{cell.name} is starting, stopping or moving", code="illegal-transition")
        cell.life = after("move", _life(cell), cell.name)
    except Refuse:
        move.close()
        raise
    cell.running = False
    await asyncio.wait([task := supervisor.tend(cell, move)])
    if task.cancelled():
        raise Refuse(f"node {cell.node.name!r} stopped during the move", code="node-stopped")
    task.result()


async def depart(cell: Cell, courier: Courier) -> Tables:
    """Halt an agent in transit, and return its image. From then on it takes no mail here.

    What it has sent arrives first, or its later mail from the new node could overtake that.
    If this raises `Refuse`, the agent is running again.
    """
    supervisor = cell.node.supervisor
    if not await supervisor.finish(cell, PATIENCE):
        cell.life, cell.running = after("execute", cell.life, cell.name), True
        cell.rouse()
        raise Refuse(f"{cell.name} was still busy after {PATIENCE:g} s", code="busy")
    await supervisor.halt(cell, "move")
    try:
        async with asyncio.timeout(PATIENCE):
            await _mail_delivered(cell, courier)
    except OSError as error:
        await stay(cell)
        cause = str(error) or f"mail from {cell.name} is waiting for a node that is away"
        raise Refuse(cause, code="undelivered-mail") from None
    image = image_of(cell)
    del cell.router.routes[cell.name]
    cell.release_blocked()
    return image


async def _mail_delivered(cell: Cell, courier: Courier) -> None:
    if isinstance(keeper := cell.keeper, DurableKeeper):
        await keeper.journal.flush()
        keeper.outbox.when_empty((empty := Waiter(cell.router.scheduler)).wake)
        await empty
    channels = courier.channels.values()
    await courier.delivered([c for c in channels if any(m.sender == cell.name for m in c.box)])


async def stay(cell: Cell) -> None:
    """Start an agent that is halted here, as at the end of a move."""
    node = cell.node
    node.router.attach(cell)
    if node.awaken(cell):
        await node.supervisor.start(cell)
    elif cell.life is Life.TRANSIT:
        cell.life = Life.INITIATED

"""Brings a node to rest: waiting for its mail to be handled, and stopping it."""

import asyncio
import contextlib
import logging

from adsum.kernel.cell import Cell
from adsum.kernel.journal import StorageError
from adsum.kernel.node import Node

log = logging.getLogger("adsum")


async def settle(node: Node) -> None:
    """Wait until no agent that is running has mail to handle."""
    while True:
        if node.journal is not None:
            await node.journal.flush()
        busy = [cell for cell in node.cells.values() if _busy(cell)]
        if not busy and (node.journal is None or node.journal.clean):
            return
        for cell in busy:
            if tasks := cell.jobs.answering():
                await asyncio.wait(tasks)
            elif _busy(cell):
                await cell.when(lambda cell=cell: not (cell.box and cell.running))  # type: ignore[misc]


async def close(node: Node) -> None:
    """Stop every agent, the platform's own after the others."""
    await _settle_within(node, node.grace * 0.3)
    node.network.stopping()
    hookless = {name for name, c in node.cells.items() if "stop" not in c.blueprint.marked}
    halted: set[Cell] = set()
    for spared in (hookless, node.services, set()):
        while cells := [c for c in node.cells.values() if c not in halted and c.name not in spared]:
            halted.update(cells)
            ending = [node.supervisor.end(cell, "shutdown") for cell in cells]
            if tasks := [task for task in ending if task]:
                await asyncio.wait(tasks)
        if halted and spared is hookless:  # stop hooks can still be answered, and heard
            await _settle_within(node, node.grace * 0.1)
    node.closed = True
    await store_all(node)
    for cell in list(node.cells.values()):
        node.supervisor.remove(cell, "shutdown")


async def _settle_within(node: Node, seconds: float) -> None:
    with contextlib.suppress(TimeoutError, StorageError):
        async with asyncio.timeout(seconds):
            await settle(node)


async def store_all(node: Node) -> None:
    """Give the last changes a moment to be stored."""
    if node.journal is not None and not node.stuck:
        try:
            async with asyncio.timeout(node.grace / 2):
                while not node.journal.clean:
                    await node.journal.flush()
        except OSError as error:
            node.stuck, cause = True, str(error) or "storage does not answer"
            log.error("stopping with changes that were never acknowledged: %s", cause)


async def cancel_tasks(node: Node) -> None:
    node.router.deadlines.close()
    for _ in range(10):  # a library can swallow one cancellation
        if tasks := [task for task in node.tasks if task.cancel()]:
            await asyncio.wait(tasks, timeout=0.1)


def _busy(cell: Cell) -> bool:
    if cell.quiet:
        return False
    return bool(cell.holder or (cell.box and cell.running) or cell.jobs.answering())

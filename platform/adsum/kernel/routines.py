"""The work that an agent does unasked: ticks, timers and steps."""

import asyncio
import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from adsum.kernel.blueprint import Marked
from adsum.kernel.jobs import FAULTS, Job, was_cancelled
from adsum.kernel.scope import SCOPE
from adsum_ontologies.concept import kebab

if TYPE_CHECKING:
    from adsum.kernel.cell import Cell


def start_routines(cell: Cell) -> None:
    marked, jobs = cell.blueprint.marked, cell.jobs
    for task in marked.get("background", ()):
        jobs.background(task.label, partial(task.method, cell.agent))
    for tick in marked.get("every", ()):
        jobs.background(tick.label, partial(_tick, cell, tick))
    if cell.blueprint.steps:
        jobs.background("steps", partial(_walk, cell))


async def take(cell: Cell, function: Callable[..., Any], *arguments: Any) -> None:
    """Call a function as a turn. If it raises, the turn is undone and the agent goes on."""
    job = cast("Job", SCOPE.get())
    try:
        async with job.turn():
            if inspect.isawaitable(result := function(*arguments)):
                await result
    except FAULTS as error:
        if was_cancelled(job.task, error):
            raise
        cell.report(job, error)


async def _tick(cell: Cell, tick: Marked) -> None:
    time, period = cell.router.time, tick.mark.seconds
    due = time() + period
    while True:
        await asyncio.sleep(due - time())
        await take(cell, tick.method, cell.agent)
        due += period * max(1, math.ceil((time() - due) / period))


async def _walk(cell: Cell) -> None:
    keeper, agent, job = cell.keep(), cell.agent, cast("Job", SCOPE.get())
    while keeper.saved_place[0]:
        step = cell.blueprint.steps[keeper.saved_place[0]]
        job.label = step.label
        if step.mark.seconds:
            await asyncio.sleep(step.mark.seconds)
        while not await _try_step(cell, job, step):
            await cell.when(partial(cast("Any", step.mark.when), agent))


async def _try_step(cell: Cell, job: Job, step: Marked) -> bool:
    keeper = cell.keep()
    async with job.turn():
        if step.mark.when is not None and not step.mark.when(cell.agent):
            return False
        job.cause, job.asked = keeper.step_cause(), None
        following = await step.method(cell.agent)
        name = "" if following is None else kebab(getattr(following, "__name__", "?"))
        if name and name not in cell.blueprint.steps:
            raise TypeError(f"{step.label} must return a step or None, not {following!r}")
        keeper.place = (name, keeper.place[1] + 1)
    keeper.step_done(job.cause)
    return True

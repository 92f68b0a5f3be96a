"""Keeps a crowd from all joining or negotiating at once, and so missing every deadline."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

AT_ONCE = 50
LONGEST = 10
"""The seconds after which work that waits for somebody absent no longer holds up others."""
REMIND_EVERY = 10

_queues: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()


@asynccontextmanager
async def queued(
    kind: str, remind: Callable[[], Awaitable[None]] | None = None
) -> AsyncIterator[None]:
    """Wait, in order, to be one of the few in this process that do a kind of work.

    `remind` is called now and then meanwhile, to keep an asker from giving up.
    """
    loop = asyncio.get_running_loop()
    queue = _queues.setdefault((loop, kind), asyncio.Semaphore(AT_ONCE))
    reminders = asyncio.create_task(_repeat(remind)) if remind and queue.locked() else None
    try:
        await queue.acquire()
    finally:
        if reminders:
            reminders.cancel()
    held = [queue]

    def leave() -> None:
        if held:
            held.pop().release()

    timer = loop.call_later(LONGEST, leave)
    try:
        yield
    finally:
        timer.cancel()
        leave()


async def _repeat(remind: Callable[[], Awaitable[None]]) -> None:
    while True:
        await remind()
        await asyncio.sleep(REMIND_EVERY)

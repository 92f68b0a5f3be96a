"""A platform on a virtual clock."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Any, Self

import looptime

from adsum.kernel.clock import Clock
from adsum.runtime import Platform

START = datetime(2030, 1, 1, tzinfo=UTC)


class VirtualPlatform(Platform):
    """While it runs, the event loop's time jumps ahead whenever nothing else can happen.

    So `await asyncio.sleep(3600)` lets an hour of ticks, timers and timeouts pass at once, in
    the same order on every run. Leaving the block raises what any handler has raised.
    """

    def __init__(
        self, name: str = "adsum", *, start: datetime = START, encode: bool = True, **options: Any
    ) -> None:
        super().__init__(name, encode=encode, **options)
        self._epoch = start
        self._patched = ExitStack()
        self.errors: list[BaseException] = []
        """What agents have raised, apart from `Refuse` and `Fail`."""

    async def __aenter__(self) -> Self:
        loop: Any = asyncio.get_running_loop()
        if not isinstance(loop, asyncio.BaseEventLoop):
            raise TypeError("a virtual clock needs asyncio's own event loop, not uvloop")
        now = loop.time()
        loop = looptime.patch_event_loop(loop, _enabled=False)
        if not loop.looptime_on:
            loop.setup_looptime(start=float(int(now) + 1), noop_cycles=0)
            self._patched.enter_context(loop.looptime_enabled())
        self._clock = Clock.following_loop(self._epoch)
        await super().__aenter__()
        self.node.on_error = self._record
        return self

    def _record(self, agent: str, error: BaseException) -> None:
        error.add_note(f"raised in the agent {agent!r}")
        self.errors.append(error)

    async def __aexit__(self, *exception: object) -> None:
        with self._patched:
            await super().__aexit__(*exception)
        if not any(exception):
            self.check()

    def check(self) -> None:
        """Raise what agents have raised since the last check."""
        errors, self.errors = self.errors, []
        if errors:
            raise errors[0] if len(errors) == 1 else BaseExceptionGroup("agents raised", errors)

    @contextmanager
    def raises(self, kind: type[BaseException]) -> Iterator[None]:
        """Expect agents to raise `kind` within the block, at least once."""
        yield
        others = [error for error in self.errors if not isinstance(error, kind)]
        if len(others) == len(self.errors):
            raise AssertionError(f"no agent raised {kind.__name__}")
        self.errors = others

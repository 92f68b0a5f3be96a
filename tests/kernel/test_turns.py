import asyncio
import gc
import math
import sys
import threading
import time
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from http import HTTPStatus
from typing import Any

import pytest
from pydantic import BaseModel, Field, SecretStr

from adsum import (
    Agent,
    Failed,
    Platform,
    ReadOnlyError,
    Refuse,
    Refused,
    background,
    every,
    on,
    step,
)
from adsum.kernel.values import codec_for
from tests.kernel.cast import Add, Counter, Greet, Greeter, Listener, Nap, Note, Seen, Tally


async def test_a_failed_turn_is_undone_and_sends_nothing(platform):
    counter, listener = await platform.spawn(Counter), await platform.spawn(Listener)
    await platform.ask(counter, Add(then="tell"))
    with platform.raises(ValueError), pytest.raises(Failed):
        await platform.ask(counter, Add(amount=5, then="tell and raise"))
    assert await platform.ask(counter, Add(then="tell")) == 2
    await platform.settle()
    assert counter.state == Tally(total=2)
    assert dict(counter.store) == {"1": 1, "2": 1}
    assert listener.heard == [1, 2]


async def test_state_that_could_not_be_read_back_fails_its_turn(platform):
    class Sloppy(Agent[Tally]):
        @on.request
        async def add(self, action: Add) -> int:
            self.state.total = "many"
            return 1

    sloppy = await platform.spawn(Sloppy)
    with platform.raises(Exception), pytest.raises(Failed):
        await platform.ask(sloppy, Add())
    assert sloppy.state.total == 0


async def test_any_pydantic_model_can_be_state(platform):
    class Odd(BaseModel):
        best: float = math.inf
        blob: bytes = b"\xff"
        pairs: dict[tuple[int, int], set[str]] = {(1, 2): {"a"}}

    class Holder(Agent[Odd]):
        pass

    assert (await platform.spawn(Holder)).state == Odd()


async def test_a_store_saves_changes_made_in_place_and_keeps_types(platform):
    class Shelf(Agent):
        @on.request
        async def add(self, action: Add) -> int:
            tallies = self.store.table("tallies", Tally)
            tallies.setdefault("a", Tally()).notes.append(action.amount)
            self.store["note"] = Note(n=action.amount)
            self.store["gone"] = 1
            del self.store["gone"]
            assert list(self.store) == ["note"]
            return len(self.store) + len(tallies)

    shelf = await platform.spawn(Shelf)
    assert [await platform.ask(shelf, Add(amount=n)) for n in (1, 2)] == [2, 2]
    assert shelf.store.table("tallies")["a"] == Tally(notes=[1, 2])
    assert shelf.store["note"] == Note(n=2)


async def test_an_ask_does_not_overtake_what_the_turn_has_told(platform):
    class Teller(Agent[Tally]):
        @on.request
        async def add(self, action: Add) -> int:
            await self.inform("listener", Note(n=7))
            return len(await self.ask("listener", Seen()))

    await platform.spawn(Listener)
    assert await platform.ask(await platform.spawn(Teller), Add()) == 1


@pytest.mark.parametrize(
    "write",
    [
        lambda agent: setattr(agent.state, "total", 1),
        lambda agent: agent.state.notes.append(1),
        lambda agent: setattr(agent, "state", Tally()),
        lambda agent: agent.store.update(a=1),
    ],
)
async def test_a_concurrent_handler_cannot_write_state(platform, write):
    class Writer(Agent[Tally]):
        @on.request(concurrent=2)
        async def nap(self, action: Nap) -> None:
            write(self)

    with platform.raises(ReadOnlyError), pytest.raises(Failed):
        await platform.ask(await platform.spawn(Writer), Nap(seconds=0))


@pytest.mark.parametrize(("limit", "seconds"), [(0, 6), (2, 3), (6, 1)])
async def test_concurrency_has_its_limit(platform, limit, seconds):
    class Napper(Agent[Tally]):
        @on.request(concurrent=limit)
        async def nap(self, action: Nap) -> None:
            await asyncio.sleep(1)
            async with self.turn():
                self.state.total += 1

    napper, start = await platform.spawn(Napper), platform.now()
    await asyncio.gather(*(platform.ask(napper, Nap(seconds=1)) for _ in range(6)))
    assert round((platform.now() - start).total_seconds()) == seconds
    assert napper.state.total == 6


async def test_ticks_never_overlap_and_missed_ones_merge(platform):
    ticks, start = [], platform.now()

    class Ticker(Agent):
        @every(seconds=1)
        async def tick(self):
            ticks.append(round((self.now() - start).total_seconds(), 1))
            if len(ticks) == 2:
                await asyncio.sleep(3.5)

    await platform.spawn(Ticker)
    await asyncio.sleep(7.5)
    assert ticks == [1, 2, 6, 7]


async def test_a_timer_is_a_turn_and_can_be_called_off(platform):
    class Timed(Agent[Tally]):
        @on.start
        def begin(self):
            self.after(5, self.bump, 1)
            self.after(5, self.bump, 10).cancel()

        def bump(self, amount):
            self.state.total += amount

    timed = await platform.spawn(Timed)
    await asyncio.sleep(6)
    assert timed.state.total == 1


async def test_steps_wait_for_their_condition_while_mail_is_handled(platform):
    class Machine(Counter):
        @step
        async def begin(self):
            return self.finish

        @step(when=lambda self: self.state.total >= 2)
        async def finish(self):
            await self.inform("platform", Note(n=self.state.total))

    machine = await platform.spawn(Machine)
    await platform.ask(machine, Add())
    assert (await platform.ams.agents())["machine"].step == "finish"
    await platform.ask(machine, Add())
    assert (await platform.receive()).content == Note(n=2)


async def test_a_background_task_sees_only_committed_state(platform):
    seen = []

    class Slow(Agent[Tally]):
        @on.request
        async def nap(self, action: Nap) -> None:
            self.state.total = 1
            await asyncio.sleep(2)

        @background
        async def peek(self):
            for _ in range(2):
                await asyncio.sleep(1.5)
                seen.append(self.state.total)

    await platform.ask(await platform.spawn(Slow), Nap(seconds=2))
    await asyncio.sleep(2)
    assert seen == [0, 1]


@pytest.fixture
def clock(monkeypatch):
    """The time by which handlers are watched, which moves only when a test moves it."""
    now = [time.perf_counter()]
    for module in ("scope", "cell"):
        monkeypatch.setattr(f"adsum.kernel.{module}.perf_counter", lambda: now[0])
    monkeypatch.setattr("adsum.kernel.scope._collections._ended", 0.0)
    return now


async def test_a_garbage_collection_is_not_blamed_on_a_handler(platform, caplog, clock):
    def take_long(phase, info):
        clock[0] += 5 * (phase == "start")

    class Unlucky(Agent):
        @on.request
        async def work(self, action: Add) -> int:
            gc.callbacks.append(take_long)
            gc.collect()
            gc.callbacks.remove(take_long)
            clock[0] += action.amount
            return 0

    await platform.ask(await platform.spawn(Unlucky), Add(amount=0))
    await platform.ask("unlucky", Add(amount=1))
    await platform.settle()
    (warning,) = caplog.messages
    assert "Unlucky.work held up every agent for 1.0 s" in warning


async def test_a_blocking_handler_is_named(platform, caplog, clock):
    class Blocker(Greeter):
        @on.request
        async def hog(self, action: Add) -> int:
            clock[0] += 2  # as time.sleep(2) would
            return 0

    await platform.spawn(Blocker)
    await platform.ask("blocker", Nap(seconds=5))
    await asyncio.gather(platform.ask("blocker", Add()), platform.ask("blocker", Greet(name="a")))
    (warning,) = caplog.messages
    assert "Blocker.hog held up every agent for 2.0 s" in warning


class Cruncher(Agent):
    def __init__(self, work):
        self.work = work

    @on.request
    async def add(self, action: Add) -> int:
        return await self.compute(self.work)


async def test_others_answer_while_one_computes():
    release = threading.Event()

    def work(progress):
        progress(1, 2)
        release.wait()
        return 42

    async with Platform() as platform:
        await platform.spawn(Greeter)
        await platform.spawn(Cruncher, work=work)
        reports = asyncio.Queue()
        asking = asyncio.ensure_future(
            platform.ask("cruncher", Add(), on_progress=reports.put_nowait)
        )
        assert [(await reports.get()).done for _ in range(2)] == [0, 1]
        assert await platform.ask("greeter", Greet(name="a"))
        release.set()
        assert await asking == 42


@pytest.mark.parametrize("cooperates", [True, False])
async def test_cancelling_stops_the_computation(cooperates):
    began, stopped = threading.Event(), threading.Event()

    def spin(report):
        try:
            began.set()
            while True:
                report(0)
        finally:
            stopped.set()

    async with Platform() as platform:
        work = (lambda progress: spin(progress)) if cooperates else (lambda: spin(abs))
        await platform.spawn(Cruncher, work=work)
        asking = asyncio.ensure_future(platform.ask("cruncher", Add()))
        await asyncio.to_thread(began.wait)
        asking.cancel()
        assert await asyncio.to_thread(stopped.wait, 60)


@pytest.mark.parametrize(
    "value",
    [
        {"a": {1, 2}, "b": (1, [date(2020, 1, 1)]), "c": Decimal("1.10"), "d": [Note(n=1)]},
        datetime(2020, 1, 1, 0, 30, tzinfo=timezone(timedelta(hours=2))),
    ],
)
def test_a_stored_value_reads_back_as_it_was(value):
    codec = codec_for(Any)
    assert repr(codec.load(codec.dump(value))) == repr(value)


def test_state_keeps_secrets_and_offsets_and_refuses_what_it_would_lose():
    class Kept(BaseModel):
        key: SecretStr
        at: datetime
        either: str | date
        tally: Tally

    class More(Tally):
        extra: int = 1

    class Hidden(BaseModel):
        x: int = Field(0, exclude=True)

    at = datetime(2020, 1, 1, 0, 30, tzinfo=timezone(timedelta(hours=2)))
    state, codec = Kept(key="k", at=at, either=at.date(), tally=Tally()), codec_for(Kept)
    back = codec.load(codec.dump(state))
    assert (back, back.at.hour) == (state, 0)
    state.tally = More()
    with pytest.raises(ValueError, match="extra"):
        codec.check(codec.dump(state))
    with pytest.raises(TypeError, match="excluded"):
        codec_for(Hidden)
    with pytest.raises(TypeError, match="typed table"):
        codec_for(Any).dump([HTTPStatus.OK])


async def test_what_is_read_outside_a_turn_can_be_sent_copied_and_kept():
    class Reader(Counter):
        @on.request(concurrent=1)
        async def nap(self, action: Nap) -> None:
            notes = self.state.notes
            self.state.model_copy(deep=True).notes.append(1)
            await self.inform("platform", notes)
            async with self.turn():
                self.state.notes, self.state.total = notes, 1

    async with Platform() as platform:
        await platform.ask(await platform.spawn(Reader), Nap(seconds=0))
        (await platform.receive()).content.append(0)
        await platform.inform("reader", Note(n=2))
        assert await platform.ask("reader", Seen()) == (2,)


async def test_exits_and_stray_cancellations_are_errors_like_any_other(platform):
    class Rough(Greeter):
        ticks = 0

        @on.request
        async def add(self, action: Add) -> int:
            if action.amount:
                sys.exit()
            return await self.compute(next, iter(()))

        @every(seconds=1000)
        async def tick(self):
            self.ticks += 1
            (task := asyncio.ensure_future(asyncio.Event().wait())).cancel()
            await task

    rough = await platform.spawn(Rough)
    with platform.raises(BaseException):
        for amount in (0, 1):
            with pytest.raises(Failed):
                await platform.ask(rough, Add(amount=amount), timeout=900)
        await asyncio.sleep(2500)
    assert rough.ticks == 2


async def test_a_failed_turn_starts_no_timer_and_ends_nothing(platform):
    class Rash(Counter):
        @on.request
        async def nap(self, action: Nap) -> None:
            self.after(1, self.hear, Note(n=1))
            await self.quit()
            raise Refuse

    with pytest.raises(Refused):
        await platform.ask(await platform.spawn(Rash), Nap(seconds=0))
    await asyncio.sleep(2)
    assert await platform.ask("rash", Seen()) == ()


async def test_a_task_that_a_turn_leaves_running_is_not_part_of_a_later_one(platform):
    class Leaky(Agent[Tally]):
        @on.inform
        async def hear(self, note: Note) -> None:
            self.task = asyncio.ensure_future(self.bump())

        async def bump(self):
            await asyncio.sleep(1)
            async with self.turn():
                self.state.total += 1

        @on.request
        async def nap(self, action: Nap) -> None:
            await asyncio.sleep(action.seconds)
            raise Refuse

    leaky = await platform.spawn(Leaky)
    await platform.inform(leaky, Note(n=1))
    with pytest.raises(Refused):
        await platform.ask(leaky, Nap(seconds=2))
    await leaky.task
    assert leaky.state.total == 1

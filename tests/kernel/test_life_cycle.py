import asyncio
import gc
import tracemalloc
import weakref

import pytest

from adsum import Agent, Failed, Platform, Refuse, Refused, SpawnError, background, on, step
from adsum.kernel.lifecycle import TRANSITIONS
from tests.kernel.cast import Add, Counter, Greet, Greeter, Listener, Nap, Note, Tally


async def state_of(platform, name):
    return (await platform.ams.agents())[name].state


def test_the_table_has_fipas_ten_transitions():
    names = "create invoke suspend resume wait wake-up move execute quit destroy"
    assert list(TRANSITIONS) == names.split()


async def test_a_suspended_agent_keeps_its_mail(platform):
    listener = await platform.spawn(Listener)
    await platform.ams.suspend(listener)
    await platform.inform(listener, Note(n=1))
    await asyncio.sleep(9)
    assert (listener.heard, await state_of(platform, "listener")) == ([], "suspended")
    with pytest.raises(Refused, match="cannot wake-up listener: it is suspended"):
        await platform.ams.wake_up(listener)
    await platform.ams.resume(listener)
    await platform.settle()
    assert listener.heard == [1]


async def test_a_waiting_agent_wakes_by_the_ams_or_by_the_time(platform):
    class Sleeper(Listener):
        @on.request
        async def nap(self, action: Nap) -> None:
            await self.wait(action.seconds or None)

    await platform.spawn(Sleeper)
    await platform.ask("sleeper", Nap(seconds=0))
    await asyncio.sleep(1000)
    assert await state_of(platform, "sleeper") == "waiting"
    await platform.ams.wake_up("sleeper")
    await platform.ask("sleeper", Nap(seconds=5))
    await asyncio.sleep(6)
    assert await state_of(platform, "sleeper") == "active"


async def test_quit_can_be_refused_and_kill_cannot(platform):
    stops = []

    class Stubborn(Greeter):
        @on.quit
        def stay(self):
            raise Refuse("not now")

        @on.stop
        def stop(self):
            stops.append(self.stop_reason)

    await platform.spawn(Stubborn)
    with pytest.raises(Refused, match="not now"):
        await platform.ams.quit("stubborn")
    naps = asyncio.gather(
        *(platform.ask("stubborn", Nap(seconds=9)) for _ in range(2)), return_exceptions=True
    )
    await asyncio.sleep(1)
    await platform.ams.kill("stubborn")
    assert [error.reason.code for error in await naps] == ["agent-ended"] * 2
    assert stops == ["destroy"]
    assert await platform.df.find("greeting") == []


async def test_quit_comes_after_the_mail_that_is_waiting(platform):
    listener = await platform.spawn(Listener)
    for n in range(3):
        await platform.inform(listener, Note(n=n))
    await platform.ams.quit(listener)
    assert listener.heard == [0, 1, 2]


async def test_an_agent_can_end_itself_and_still_answer(platform):
    class Mayfly(Agent[Tally]):
        @on.request
        async def add(self, action: Add) -> int:
            await (self.ams.quit(self) if action.amount else self.quit())
            return 5

    for amount in (0, 1):
        assert await platform.ask(await platform.spawn(Mayfly), Add(amount=amount)) == 5
        await asyncio.sleep(1)
        assert "mayfly" not in await platform.ams.agents()


async def test_a_start_hook_can_ask_even_an_agent_launched_with_it(platform):
    class Early(Agent):
        @on.start
        async def begin(self):
            await platform.inform("platform", await self.ask("late", Greet(name="early")))

    await platform.launch({"early": Early, "late": Greeter})
    assert (await platform.receive()).content.text == "Hello, early"


async def test_a_crashed_agent_restarts_from_its_state_until_the_budget_is_spent(platform):
    starts, begin = [], platform.now()

    class Shaky(Counter):
        @on.start
        def start(self):
            assert not hasattr(self, "scratch")
            self.scratch = True
            self.state.total += 1
            starts.append(round((self.now() - begin).total_seconds(), 1))

        @background
        async def crash(self):
            raise OSError("again")

    with platform.raises(OSError):
        shaky = await platform.spawn(Shaky)
        await asyncio.sleep(60)
        assert starts == [0, 0.1, 0.3, 0.7, 1.5, 3.1]
        assert (shaky.state.total, await state_of(platform, "shaky")) == (6, "failed")
        assert await platform.df.find("counting") == []
        with pytest.raises(Failed, match="has failed: OSError: again"):
            await platform.ask(shaky, Add())
        await platform.ams.resume(shaky)
        assert await platform.df.find("counting") == ["shaky@adsum"]
        await asyncio.sleep(60)
        assert shaky.state.total == 12


async def test_a_start_that_keeps_crashing_fails_the_spawn(platform):
    class Broken(Agent):
        @on.start
        def start(self):
            raise KeyError("config")

    with platform.raises(KeyError), pytest.raises(SpawnError, match="KeyError: 'config'"):
        await platform.spawn(Broken)


@pytest.mark.parametrize("name", ["ams", "greeter", "a@b", "two words", "", "!x"])
async def test_a_name_must_be_free_and_plain(platform, name):
    await platform.spawn(Greeter)
    with pytest.raises(SpawnError):
        await platform.spawn(Greeter, name)


async def test_a_clone_goes_its_own_way(platform):
    counter = await platform.spawn(Counter)
    await platform.ask(counter, Add(amount=3))
    assert await platform.ams.clone(counter, "twin") == "twin@adsum"
    assert await platform.ask("twin", Add()) == 4
    assert counter.state.total == 3
    assert len(await platform.df.find("counting")) == 2
    with pytest.raises(Refused, match="taken"):
        await platform.ams.clone(counter, "twin")
    with pytest.raises(Refused, match="no node named 'moon'"):
        await platform.ams.move(counter, "moon")


async def test_leaving_the_block_stops_all_of_ours_and_none_of_the_hosts():
    stops = []

    class Tidy(Greeter):
        @on.stop
        async def stop(self):
            stops.append(self.name)

    host = asyncio.ensure_future(asyncio.Event().wait())
    before = asyncio.all_tasks()
    async with Platform(grace=0.5) as platform:
        names = [(await platform.spawn(Tidy)).name for _ in range(50)]
        listener = await platform.spawn(Listener)
        asleep = asyncio.ensure_future(platform.ask(names[0], Nap(seconds=3600)))
        await platform.ask(names[1], Greet(name="a"))
        await platform.inform(listener, Note(n=1))
    with pytest.raises(Failed, match="ended"):
        await asleep
    assert sorted(stops) == sorted(names)
    assert listener.heard == [1]
    assert asyncio.all_tasks() == before
    assert host.cancel()


async def test_spawning_and_killing_leaves_nothing(platform):
    async def cycle():
        for n in range(1000):
            await platform.ask(await platform.spawn(Counter, f"c{n}"), Add())
        for n in range(1000):
            await platform.ams.kill(f"c{n}")
        await asyncio.sleep(60)
        gc.collect()
        node = platform.node
        sizes = (node.cells, node.router.routes, platform.directory.entries, asyncio.all_tasks())
        return list(map(len, sizes)), tracemalloc.get_traced_memory()[0]

    await platform.df.find()
    await platform.ams.agents()
    tasks = len(asyncio.all_tasks())
    tracemalloc.start()
    try:
        (_, first), (sizes, second) = await cycle(), await cycle()
    finally:
        tracemalloc.stop()
    assert sizes == [2, 3, 0, tasks]
    assert second - first < 200_000


async def test_a_clone_has_the_state_of_the_turn_that_made_it(platform):
    class Once(Counter):
        @step
        async def split(self):
            if not self.state.total:
                self.state.total = self.store["made"] = 1
                await self.clone("twin")

    await platform.spawn(Once)
    await asyncio.sleep(1)
    assert len(await platform.df.find("counting")) == 2
    assert platform.node.cells["twin"].agent.store["made"] == 1


async def test_an_answer_that_was_put_off_fails_when_its_agent_ends(platform):
    class Slow(Agent):
        @on.request
        async def add(self, action: Add) -> int:
            self.defer()
            await self.quit()

    with pytest.raises(Failed, match="ended before it had answered"):
        await platform.ask(await platform.spawn(Slow), Add())


async def test_stop_hooks_are_answered_or_told_at_once():
    outcomes = []

    class Polite(Greeter):
        @on.stop
        async def farewell(self):
            await self.inform("listener", Note(n=1))
            replies = await self.ask_many({"greeter", "a", "b"} - {self.name}, Greet(name="x"))
            outcomes.append(
                (list(replies.results), [e.reason.code for e in replies.errors.values()])
            )

    async with Platform(grace=60) as platform:
        listener = await platform.spawn(Listener)
        await platform.launch({"greeter": Greeter, "a": Polite, "b": Polite})
    assert outcomes == [(["greeter"], ["agent-ended"])] * 2
    assert listener.heard == [1, 1]
    with pytest.raises(SpawnError, match="stopped"):
        await platform.spawn(Greeter)


async def test_a_cancelled_job_lets_go_of_its_data_without_a_collection(platform):
    held = []

    class Bulk:
        pass

    class Loader(Agent):
        @on.request(concurrent=2)
        async def load(self, action: Nap) -> None:
            bulk = Bulk()
            held.append(weakref.ref(bulk))
            await self.until(lambda: False)

    await platform.spawn(Loader)
    asking = asyncio.ensure_future(platform.ask("loader", Nap(seconds=0)))
    await asyncio.sleep(1)
    gc.disable()
    try:
        assert held[0]() is not None
        asking.cancel()
        await asyncio.sleep(1)
        assert held[0]() is None
    finally:
        gc.enable()

"""Work that must not grow with the number of others, counted rather than timed."""

import asyncio
import difflib

import pytest

from adsum import Agent, Message, Platform, on
from adsum.kernel import cell, jobs
from adsum.services import df
from tests.kernel.cast import Add, Counter, Greet, Greeter, Listener, Note, Seen, Tally

CROWD = 300


@pytest.fixture
def calls(monkeypatch):
    def count(module, name):
        made, original = [], getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, **k: made.append(a) or original(*a, **k))
        return made

    return count


async def test_a_turn_and_a_cancel_do_not_visit_every_subscriber(platform, calls):
    await platform.spawn(Counter)
    checks, looks = calls(jobs, "changes"), calls(cell, "_cancels")
    subscriptions = [await platform.subscribe("counter", Add()) for _ in range(CROWD)]
    await platform.ask("counter", Add())
    for subscription in subscriptions:
        assert (await anext(subscription), await anext(subscription)) == (0, 1)
        subscription.cancel()
    await asyncio.sleep(1)
    assert len(checks) < 30 * CROWD
    assert len(looks) == CROWD
    assert not platform.node.cells["counter"].watchers
    assert not platform.node.cells["counter"].open_mail()


async def test_a_df_entry_is_matched_only_against_watches_that_it_may_concern(platform, calls):
    for number in range(CROWD):
        await platform.df.watch(f"good-{number}")
    greetings, everything = await platform.df.watch("Greeting"), await platform.df.watch()
    matched = calls(df, "matches")
    await platform.spawn(Greeter)
    for watch in (greetings, everything):
        assert await anext(watch) == ()
        assert (await anext(watch))[0].name == "greeter@adsum"
    assert len(matched) == 2


async def test_a_flood_of_misdirected_mail_goes_without_hints(platform, calls):
    await platform.launch({f"greeter-{number}": Greeter for number in range(CROWD)})
    searches = calls(difflib, "get_close_matches")
    replies = await platform.ask_many([f"greetr-{n}" for n in range(CROWD)], Greet(name="Ada"))
    assert len(replies.errors) == CROWD
    assert len(searches) < 20
    await asyncio.sleep(1)
    replies = await platform.ask_many(["greetr-7"], Greet(name="Ada"))
    assert "did you mean 'greeter-7'" in str(replies.errors["greetr-7"])


@pytest.mark.parametrize(("receivers", "named"), [(100, 100), (101, 1)])
async def test_a_copy_names_all_receivers_unless_they_are_very_many(platform, receivers, named):
    clients = [await platform.attach(f"c{number}") for number in range(receivers)]
    await platform.send(Message("inform", receiver=[one.name for one in clients], content="hi"))
    for client in clients:
        message = await client.receive()
        assert len(message.receiver) == named
        assert client.name in message.receiver


async def test_an_ask_takes_along_only_what_is_held_for_its_receiver(platform):
    class Teller(Agent[Tally]):
        @on.request
        async def tell(self, action: Seen) -> tuple[int, ...]:
            for n in range(4):
                await self.inform("ab"[n % 2], Note(n=n))
            seen = await self.ask("a", Seen())
            assert not b.heard
            await self.inform("a", Note(n=4))
            return seen

    a, b = await platform.spawn(Listener, "a"), await platform.spawn(Listener, "b")
    assert await platform.ask(await platform.spawn(Teller), Seen()) == (0, 2)
    await platform.settle()
    assert (a.heard, b.heard) == ([0, 2, 4], [1, 3])


async def test_resuming_one_agent_does_not_look_at_those_whose_class_is_absent(tmp_path, calls):
    class Other(Counter):
        pass

    async with Platform(data=tmp_path) as platform:
        await platform.launch({"a": Counter, "b": Counter, "c": Other})
    async with Platform(data=tmp_path) as platform:
        awakened = calls(platform.node, "awaken")
        for name in "ab":
            await platform.spawn(Counter, name)
        assert [one.name for (one,) in awakened] == ["a", "b"]
        platform.install(Other)
        assert await platform.ask("c", Add()) == 1


async def test_a_subscription_that_is_slow_to_end_still_ends(platform):
    """With thousands of subscribers, some always take longer than a stopping agent waits."""
    ended = []

    class Slow(Agent):
        @on.subscribe
        async def watch(self, query: Add):
            try:
                yield 1
                await asyncio.Future()
            finally:
                await asyncio.sleep(5)
                ended.append(True)

    await platform.spawn(Slow)
    await platform.subscribe("slow", Add())
    await asyncio.sleep(1)
    await platform.ams.kill("slow")
    await asyncio.sleep(10)
    assert ended
    assert not [task for task in platform.node.tasks if task.get_name().startswith("slow")]

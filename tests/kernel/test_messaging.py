import asyncio
import logging

import pytest

from adsum import (
    Action,
    Agent,
    Concept,
    Failed,
    Message,
    NoReply,
    NotUnderstood,
    Platform,
    Reason,
    Refused,
    on,
    refusing,
)
from adsum.acl import ACTS
from tests.kernel.cast import Add, Greet, Greeter, Greeting, Listener, Nap, Note


class Relay(Action[str]):
    path: tuple[str, ...]


class Relayer(Agent):
    @on.request
    async def relay(self, action: Relay) -> str:
        if not action.path:
            return self.name
        try:
            return await self.ask(action.path[0], Relay(path=action.path[1:]))
        except Failed as error:
            return str(error)


class Narrow(Listener):
    mailbox_size = 2


async def raw(platform, to, content, act="request", **parameters):
    await platform.send(Message(act, receiver=to, content=content, reply_with="r1", **parameters))
    return await platform.receive()


async def test_ask_gives_the_result_or_the_refusal(platform):
    greeter = await platform.spawn(Greeter)
    for to in ("greeter", "greeter@adsum", greeter, greeter.aid):
        assert await platform.ask(to, Greet(name="Ada")) == Greeting(text="Hello, Ada")
    with pytest.raises(Refused, match="greeter: who are you"):
        await platform.ask("greeter", Greet(name=""))
    assert len(platform.dead_letters) == 0


async def test_a_misspelt_name_fails_at_once_with_a_suggestion(platform):
    await platform.spawn(Greeter, "seller")
    before = platform.now()
    with pytest.raises(Failed, match="did you mean 'seller'"):
        await platform.ask("selller", Greet(name="Ada"))
    assert platform.now() == before
    assert platform.dead_letters[0].reason.code == "unknown-agent"
    assert platform.dead_letters[0].message.content == Greet(name="Ada")


async def test_content_without_a_handler_lists_what_is_accepted(platform):
    await platform.spawn(Greeter)
    with pytest.raises(NotUnderstood, match="accepted: request greet, nap"):
        await platform.ask("greeter", Add())
    await platform.inform("greeter", Note(n=1))
    notice = await platform.receive()
    assert (notice.performative, notice.content.code) == ("not-understood", "unsupported-act")
    assert len(platform.dead_letters) == 2


@pytest.mark.parametrize(
    "content", ['{"@type": "greet", "name": "a", "times": "abc"}', "((greet :name a :times abc))"]
)
async def test_an_invalid_field_is_named(platform, content):
    await platform.spawn(Greeter)
    reply = await raw(platform, "greeter", content)
    assert reply.performative == "not-understood"
    assert "times" in reply.content


async def test_a_reply_uses_the_language_of_the_question(platform):
    await platform.spawn(Greeter)
    action = "(action (agent-identifier :name greeter) (greet :name Ada))"
    reply = await raw(platform, "greeter", f"({action})", language="fipa-sl", conversation_id="c")
    assert reply.content == f'((result {action} (greeting :text "Hello, Ada")))'
    assert (reply.sender, reply.in_reply_to, reply.conversation_id) == ("greeter@adsum", "r1", "c")
    reply = await raw(platform, "greeter", '{"@type": "greet", "name": "Ada"}', language="json")
    assert reply.content == '{"@type":"greeting","text":"Hello, Ada"}'


@pytest.mark.parametrize("content", ["((greet :name Ada))", Greet(name="Ada")])
async def test_an_unknown_ontology_is_not_understood(platform, content):
    await platform.spawn(Greeter)
    assert (await raw(platform, "greeter", content, ontology="CAST")).performative == "inform"
    reply = await raw(platform, "greeter", content, ontology="www")
    assert reply.performative == "not-understood"


async def test_an_error_fails_only_its_own_message(platform, caplog):
    await platform.spawn(Greeter)
    with platform.raises(RuntimeError):
        asks = (platform.ask("greeter", Greet(name=name)) for name in ("a", "boom", "c"))
        first, second, third = await asyncio.gather(*asks, return_exceptions=True)
    assert (first.text, third.text) == ("Hello, a", "Hello, c")
    assert isinstance(second, Failed)
    assert "Traceback" not in str(second)
    assert [record.levelno for record in caplog.records] == [logging.ERROR]
    assert platform.dead_letters[0].reason.code == "internal-error"


async def test_a_participant_is_not_shown_an_exception(platform):
    await platform.spawn(Greeter)
    guest = await platform.attach("guest", operator=False)
    with platform.raises(RuntimeError), pytest.raises(Failed) as failure:
        await guest.ask("greeter", Greet(name="boom"))
    assert "secret" not in str(failure.value)


async def test_a_result_of_the_wrong_type_is_a_failure(platform):
    class Careless(Agent):
        @on.request
        async def greet(self, action: Greet):
            pass

    await platform.spawn(Careless)
    with platform.raises(TypeError), pytest.raises(Failed, match="must be Greeting"):
        await platform.ask("careless", Greet(name="a"))


async def test_a_timeout_leaves_the_outcome_unknown(platform):
    await platform.spawn(Greeter)
    start = platform.now()
    with pytest.raises(NoReply, match="outcome is unknown"):
        await platform.ask("greeter", Nap(seconds=40))
    assert (platform.now() - start).total_seconds() == pytest.approx(30, abs=0.01)
    await platform.settle()
    assert platform.dead_letters[0].reason.code == "late-reply"


async def test_many_deadlines_each_end_on_time(platform):
    silent = await platform.attach("silent")
    start = platform.now()

    async def waited(seconds):
        with pytest.raises(NoReply):
            await platform.ask(silent, Add(), timeout=seconds)
        return round((platform.now() - start).total_seconds())

    timeouts = [7, 3, 3600, 1, 5, 3]
    assert await asyncio.gather(*map(waited, timeouts)) == timeouts


async def test_progress_renews_the_deadline(platform):
    class Slow(Agent):
        @on.request
        async def nap(self, action: Nap) -> None:
            for done in range(4):
                await self.progress(done, 4)
                await asyncio.sleep(20)

    await platform.spawn(Slow)
    reports = []
    await platform.ask("slow", Nap(seconds=0), on_progress=reports.append)
    assert [report.done for report in reports] == [0, 1, 2, 3]


async def test_only_the_agent_that_was_asked_can_answer(platform):
    asked, other = await platform.attach("asked"), await platform.attach("other")
    asking = asyncio.ensure_future(platform.ask("asked", Add()))
    question = await asked.receive()
    await other.send(question.reply("inform", "666", language="json"))
    assert (await other.receive()).performative == "failure"
    await asked.send(question.reply("inform", "7", language="json"))
    assert await asking == 7


async def test_the_platform_stamps_the_sender(platform):
    ada, bob = await platform.attach("ada"), await platform.attach("bob")
    await ada.send(Message("inform", sender="ams", receiver="bob", content="x"))
    assert (await bob.receive()).sender == "ada@adsum"


async def test_a_cycle_of_waiting_turns_is_named(platform):
    for name in "abc":
        await platform.spawn(Relayer, name)
    assert "c -> a -> b -> c" in await platform.ask("a", Relay(path=("b", "c", "a")))
    assert "a -> a" in await platform.ask("a", Relay(path=("a",)))
    assert await platform.ask("a", Relay(path=("b", "c"))) == "c"


async def test_a_concurrent_handler_is_part_of_a_cycle_only_if_a_turn_waits(platform):
    class Busy(Relayer):
        @on.request(concurrent=2)
        async def relay(self, action: Relay) -> str:
            return await super().relay(action)

    await platform.spawn(Relayer, "turns")
    await platform.spawn(Busy, "busy")
    assert await platform.ask("busy", Relay(path=("turns", "busy"))) == "busy"
    assert "busy -> turns -> busy" in await platform.ask("turns", Relay(path=("busy", "turns")))


async def test_senders_wait_for_room_in_order(platform):
    narrow = await platform.spawn(Narrow)
    await platform.ams.suspend(narrow)
    sending = [asyncio.ensure_future(platform.inform(narrow, Note(n=n))) for n in range(6)]
    await asyncio.sleep(1)
    assert [send.done() for send in sending] == [True] * 2 + [False] * 4
    await platform.ams.resume(narrow)
    await asyncio.gather(*sending)
    await platform.settle()
    assert narrow.heard == list(range(6))


async def test_a_sender_gives_up_on_a_full_mailbox(platform):
    narrow = await platform.spawn(Narrow)
    await platform.ams.suspend(narrow)
    for n in range(2):
        await platform.inform(narrow, Note(n=n))
    for sending in (platform.inform(narrow, Note(n=9), timeout=3), platform.ask(narrow, Add())):
        with pytest.raises(Failed, match="stayed full"):
            await sending
    await platform.ams.resume(narrow)
    await platform.settle()
    assert narrow.heard == [0, 1]
    assert len(platform.dead_letters) == 2


async def test_waiting_for_room_counts_in_a_cycle(platform):
    class Flood(Narrow):
        @on.request
        async def add(self, action: Add) -> int:
            for n in range(9):
                try:
                    await self.inform(self, Note(n=n))
                except Failed as error:
                    assert error.reason.code == "deadlock"
                    return n
            return -1

    assert await platform.ask(await platform.spawn(Flood), Add()) == 2


async def test_cancelling_an_ask_stops_its_turn_or_takes_it_from_the_mailbox(platform):
    await platform.spawn(Greeter)
    naps = [asyncio.ensure_future(platform.ask("greeter", Nap(seconds=20))) for _ in range(2)]
    await asyncio.sleep(1)
    start = platform.now()
    for nap in reversed(naps):
        nap.cancel()
    await asyncio.wait(naps)
    await platform.ask("greeter", Greet(name="Ada"))
    assert platform.now() == start
    assert len(platform.dead_letters) == 0
    assert not platform.node.router.pending


async def test_a_raw_cancel_is_answered(platform):
    await platform.spawn(Greeter)
    request = Message("request", receiver="greeter", content=Nap(seconds=99), conversation_id="c")
    await platform.send(request)
    await asyncio.sleep(1)
    for answer in ("inform", "failure"):
        reply = await raw(platform, "greeter", None, "cancel", conversation_id="c")
        assert reply.performative == answer


async def test_a_failure_is_never_answered(platform, caplog):
    await platform.spawn(Greeter)
    await platform.send(Message("failure", receiver="greeter", content="oops"))
    with pytest.raises(TimeoutError):
        await platform.receive()
    assert "greeter has no handler for this failure" in caplog.text
    assert len(platform.dead_letters) == 1


async def test_an_agent_hears_why_its_message_failed(platform):
    class Teller(Agent):
        @on.start
        async def tell(self):
            await self.inform("greeter", Note(n=1))

        @on.not_understood
        async def hear(self, reason: Reason, message: Message):
            self.heard = (reason.code, message.sender.local)

    await platform.spawn(Greeter)
    teller = await platform.spawn(Teller)
    await platform.settle()
    assert teller.heard == ("unsupported-act", "greeter")


async def test_raw_handlers_and_acts_of_ones_own(platform):
    class Parrot(Agent):
        @on.act("tell")
        def tell(self, text: str, message: Message):
            return message.reply("confirm", text.upper())

        @on.request
        async def later(self, action: Add) -> None:
            self.after(5, self.send, self.defer().reply("inform", 42))

    await platform.spawn(Parrot)
    reply = await raw(platform, "parrot", "weather(today)", "tell", language="Prolog")
    assert (reply.performative, reply.content) == ("confirm", "WEATHER(TODAY)")
    assert await platform.ask("parrot", Add()) == 42
    assert all(hasattr(on, act.replace("-", "_")) for act in ACTS)


async def test_raw_content_over_the_limit_is_refused(platform):
    with pytest.raises(ValueError, match="limit"):
        await platform.send(Message("inform", receiver="df", content="é" * 600_000))


async def test_mutable_content_is_copied_and_immutable_content_is_shared():
    class Bag(Concept):
        items: list[list[int]]

    class Keep(Agent):
        @on.inform
        async def keep(self, content: Bag | Note) -> None:
            self.kept = content

    async with Platform() as platform:
        keep = await platform.spawn(Keep)
        await platform.inform(keep, bag := Bag(items=[[1]]))
        bag.items[0].append(2)
        await platform.settle()
        assert keep.kept.items == [[1]]
        await platform.inform(keep, note := Note(n=1))
        await platform.settle()
        assert keep.kept is note


async def test_a_task_group_that_fails_in_a_handler_is_answered(platform):
    class Grouped(Agent):
        @on.request(concurrent=2)
        async def add(self, action: Add) -> int:
            async with asyncio.TaskGroup() as group:
                group.create_task(self.ask("nobody", action))

    await platform.spawn(Grouped)
    with platform.raises(ExceptionGroup), pytest.raises(Failed):
        await platform.ask("grouped", Add())


async def test_refusing_turns_only_the_named_errors_into_refusals(platform):
    class Parser(Agent):
        @on.request
        async def parse(self, action: Greet) -> Greeting:
            with refusing():
                number = int(action.name)
            with refusing(IndexError, code="no-such-word"):
                return Greeting(text=("one", "two")[2 // number])

    await platform.spawn(Parser)
    for name, code in (("x", "bad-input"), ("1", "no-such-word")):
        with pytest.raises(Refused) as refused:
            await platform.ask("parser", Greet(name=name))
        assert refused.value.reason.code == code
    with platform.raises(ZeroDivisionError), pytest.raises(Failed):
        await platform.ask("parser", Greet(name="0"))

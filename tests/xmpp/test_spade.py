"""Real SPADE agents, with a component and an account on Prosody, and on SPADE's own server."""

import asyncio
import json

import pytest

from adsum import Failed, Message, NoReply, NotUnderstood, Refused
from tests.xmpp.peers import PATIENCE, Count, Greet, Greeter, Greeting, Repeat, Typed, watch

ADA = {"@type": "greet", "name": "Ada"}
on_prosody = pytest.mark.parametrize("mode", ["component", "account"])
as_component = pytest.mark.parametrize("mode", ["component"])


async def test_an_unchanged_agent_finds_ours_and_asks(home, start, where, mode):
    agent = await start()
    search = {"@type": "search", "template": {"services": [{"type": "greeting"}]}}
    act, found = await agent.call("df", search)
    address = "greeter@agents.localhost" if mode == "component" else f"{where.address}/greeter"
    assert (act, [entry["name"] for entry in json.loads(found)]) == ("inform", [address])

    await agent.tell("greeter", ADA, thread="t1", reply_with="r1")
    answer = await agent.hear()
    assert json.loads(answer.body) == {"@type": "greeting", "text": "Hello, Ada"}
    assert (answer.thread, answer.get_metadata("in-reply-to")) == ("t1", "r1")

    assert await agent.call("greeter", "<a> & 'é'") == ("inform", "<A> & 'É'")
    act, said = await agent.call("greeter", "((action x (greet :name Bo)))", language="fipa-sl")
    assert act == "inform" and '(greeting :text "Hello, Bo")' in said
    act, said = await agent.call("greeter", ADA | {"name": ""})
    assert (act, json.loads(said)["text"]) == ("refuse", "who are you?")
    act, said = await agent.call("gretter", ADA)
    assert act == "failure" and "did you mean 'greeter'" in json.loads(said)["text"]
    if mode != "embedded":
        agent.route = lambda name: (address, {})
        assert await agent.call("greeter", "found") == ("inform", "FOUND")


async def test_an_unchanged_agent_registers_and_is_asked(home, start):
    agent = await start()
    entry = {"services": [{"name": "echo", "type": "echo"}]}
    assert await agent.call("df", {"@type": "register", "description": entry}) == ("inform", "")
    [name] = await home.df.find("echo")
    assert name == agent.jid.bare

    async def ask(action, *answer):
        result, question = await asyncio.gather(home.ask(name, action), agent.answer(*answer))
        assert json.loads(question.body) == {"@type": action.__wire_name__, **action.model_dump()}
        return result

    assert await ask(Greet(name="Ada"), '{"text": "Hi"}', "inform") == Greeting(text="Hi")
    assert await ask(Repeat(text="x"), "42") == "42"
    assert await ask(Count(), "42") == 42
    with pytest.raises(Refused, match="busy"):
        await ask(Count(), "busy", "refuse")
    assert not home.dead_letters.total

    await home.send(Message("request", receiver=name, content="ping", reply_with="r1"))
    await agent.answer("pong")
    reply = await home.receive()
    assert (reply.performative, reply.content, reply.in_reply_to) == ("inform", "pong", "r1")

    asking = asyncio.create_task(home.ask(name, Count()))
    thread = (await agent.hear()).thread
    assert await agent.call("greeter", "aside", thread=thread) == ("inform", "ASIDE")
    await agent.tell("platform", "7", "inform", thread=thread)
    assert await asking == 7


@as_component
async def test_contract_net_and_subscription(home, start):
    agent = await start()
    bidding = asyncio.create_task(agent.answer('{"text": "cheap"}'))
    job = Repeat(text="x")
    async with home.call_for_proposals([agent.jid.bare], job, within=60, offer=Greeting) as bids:
        assert bids[0].offer == Greeting(text="cheap")
        done, verdict = await asyncio.gather(bids[0].accept(), agent.answer("sold"))
    assert (await bidding).get_metadata("performative") == "cfp"
    assert (done, verdict.get_metadata("performative")) == ("sold", "accept-proposal")

    await agent.tell("greeter", {"@type": "count"}, "subscribe", thread="s")
    updates = []
    while (update := await agent.hear()).get_metadata("performative") != "failure":
        updates += [update.body] if update.get_metadata("performative") == "inform" else []
    assert updates == ["1", "2"] and "subscription-ended" in update.body


async def test_the_mixin(home, start, mode):
    agent = await start(Typed)
    [greeter] = await agent.df.find("greeting")
    assert await agent.ask(greeter, Greet(name="Ada")) == Greeting(text="Hello, Ada")
    assert await agent.ask("greeter", Repeat(text="ab", times=2)) == "abab"
    for error, match, to, action in [
        (Refused, "who are you", "greeter", Greet(name="")),
        (NotUnderstood, "no handler|accepted", "ams", Count()),
        (Failed, "no agent is named", "nobody", Count()),
        (Failed, "the limit is 250,000", "greeter", Repeat(text="x" * 300_000)),
        (Failed, "the limit is 250,000", "greeter", Repeat(text="x", times=300_000)),
    ]:
        with pytest.raises((error, Refused) if to == "ams" else error, match=match):
            await agent.ask(to, action)
    async with await home.attach("mute") as mute:
        with pytest.raises(NoReply):
            await agent.ask("mute", Count(), timeout=0.01)
        assert [(await mute.receive()).performative for _ in "12"] == ["request", "cancel"]

    await agent.df.register("a")
    await agent.df.modify("b", lease=600)
    assert (await home.df.find("a"), await agent.df.find("b")) == ([], [agent.jid.bare])
    await agent.df.deregister()
    assert await home.df.find("b") == [] and agent.heard.empty()


@on_prosody
async def test_the_mixin_hears_of_errors_and_leaves_the_df_when_it_stops(home, start):
    agent = await start(Typed)
    with pytest.raises(Failed, match="service-unavailable"):
        await agent.ask("nobody@localhost", Count())
    await agent.df.register("brief")
    async with home.df.watch("brief") as changes:
        assert len(await anext(changes)) == 1
        await agent.stop()
        [gone] = await asyncio.wait_for(anext(changes), PATIENCE)
    assert gone.name == agent.jid.bare and not gone.services


@on_prosody
async def test_what_cannot_be_delivered_is_a_failure(home, start):
    agent = await start()
    for to, action, cause in [
        ("nobody@localhost", Count(), "service-unavailable"),
        ("a b@localhost", Count(), "not an XMPP address"),
        ("someone@elsewhere", Count(), "no way to reach"),
        (agent.jid.bare, Repeat(text="x" * 300_000), "the limit is 250,000"),
    ]:
        with pytest.raises(Failed, match=cause):
            await home.ask(to, action)
    for to, content in [("nobody@localhost", "hello"), (agent.jid.bare, "\0")]:
        await home.send(Message("inform", receiver=to, content=content, conversation_id="c"))
        notice = await home.receive()
        assert (notice.performative, notice.conversation_id) == ("failure", "c")
    assert home.dead_letters.total == 6
    act, said = await agent.call("greeter", ADA, **{"reply-by": "soon"})
    assert act == "failure" and "not a time" in said
    large = "é" * 100_000
    assert await agent.call("greeter", large) == ("inform", large.upper())


@on_prosody
async def test_an_error_that_comes_late_reaches_the_sender(home, start):
    agent, stanzas = await start(), asyncio.Queue()
    agent.client.add_event_handler("message", stanzas.put_nowait)
    await home.send(Message("inform", receiver=agent.jid.bare, content="hello"))
    stanza, confirmed = await stanzas.get(), asyncio.Event()
    home.node.router.when_taken(agent.jid.bare, confirmed.set)
    await confirmed.wait()
    error = agent.client.make_message(stanza["from"], mtype="error")
    error["id"], error["error"]["condition"] = stanza["id"], "not-acceptable"
    error.send()
    notice = await home.receive()
    assert notice.performative == "failure" and "not-acceptable" in str(notice.content)


async def test_a_foreign_agent_is_a_participant(home, start):
    agent = await start()
    assert (await agent.call("ams", {"@type": "kill", "agent": "greeter"}))[0] == "refuse"
    theft = {"@type": "deregister", "description": {"name": "greeter"}}
    assert (await agent.call("df", theft))[0] == "refuse"
    await agent.tell("platform", "hello", "inform", sender="greeter")
    assert (await home.receive()).sender == agent.jid.bare
    assert await home.df.find("greeting") == ["greeter@adsum"]


@as_component
async def test_only_the_agent_that_was_asked_can_answer(home, start):
    asked, other = await start(), await start()
    asking = asyncio.create_task(home.ask(asked.jid.bare, Count()))
    reply = (await asked.hear()).make_reply()
    reply.sender, reply.body = other.jid, "1"
    await other.say(reply)
    assert "unauthorised" in (await other.hear()).body
    reply.sender, reply.body = asked.jid, "2"
    await asked.say(reply)
    assert await asking == 2


@as_component
async def test_an_agent_that_answers_everything_starts_no_loop(home, start):
    agent = await start()
    await agent.tell("greeter", "hello", "inform")
    notice = await agent.answer("hello again", "inform")
    assert notice.get_metadata("performative") == "not-understood"
    assert await agent.call("greeter", "next") == ("inform", "NEXT")


@pytest.mark.parametrize("mode", ["account"])
async def test_a_message_to_a_shared_account_must_name_an_agent(home, start, where):
    agent = await start()
    agent.route = lambda name: (where.address, {})
    act, said = await agent.call("greeter", ADA)
    assert act == "failure" and "the metadata 'agent'" in said


@as_component
async def test_bursts_keep_their_order_through_full_mailboxes(home, start):
    agent, count = await start(), 1100
    for n in range(count):
        await home.send(Message("inform", receiver=agent.jid.bare, content=str(n)))
    for n in range(count):
        assert (await agent.answer(str(n))).body == str(n)
    assert await agent.call("greeter", "not held up") == ("inform", "NOT HELD UP")
    assert [(await home.receive()).content for _ in range(count)] == [*map(str, range(count))]


@as_component
async def test_names_that_are_no_addresses(home, start):
    agent = await start()
    await home.spawn(Greeter, "Loud")
    assert await agent.call("loud", "x") == ("inform", "X")
    async with await home.attach() as client:
        await client.send(Message("inform", receiver=agent.jid.bare, content=b"\0\xff"))
        assert (await agent.answer("thanks")).body == "AP8="
        assert (await client.receive()).content == "thanks"


@as_component
async def test_the_life_cycle_shows_as_presence(home, start):
    agent = await start()
    until = watch(agent, "greeter@agents.localhost")
    assert await until("active") == "available"
    assert agent.presence.get_contact("greeter@agents.localhost").is_available()
    await home.ams.suspend("greeter")
    assert await until("suspended") == "dnd"
    await home.ams.kill("greeter")
    assert await until("gone") == "unavailable"
    await home.spawn(Greeter, "greeter")
    assert await until("active") == "available"


@pytest.mark.parametrize("mode", ["account", "embedded"])
async def test_an_account_lists_its_agents_in_its_status(home, start, where):
    until = watch(await start(), where.address)
    await until("greeter active")
    await home.ams.suspend("greeter")
    await until("greeter suspended")

import asyncio

import pytest

from adsum import Agent, Failed, Message, NoReply, NotUnderstood, Predicate, Refused, on
from adsum.acl import string
from adsum.roles import Bidder, Broker, Conditional, Knowledgeable, Propagating
from adsum_ontologies.interaction import Pay
from tests.kernel.cast import Add, Counter, Greet, Greeter, Listener, Nap, Note, Seen


class Odd(Predicate):
    pass


class Patient(Conditional, Knowledgeable, Counter):
    def facts(self):
        return [Odd()] * (self.state.total % 2) + [f"(total {self.state.total})"]

    @on.request
    async def greet(self, action: Greet):
        return {"text": f"{self.sender_is_operator} at {self.state.total}"}


class Collector(Bidder):
    def __init__(self, budget):
        self.budget, self.paid = budget, []

    async def would_pay(self, item, price):
        return price <= self.budget

    async def pay(self, item, price):
        self.paid.append(price)


def open_jobs(platform, name):
    return len(platform.node.cells[name].jobs.running)


async def test_request_when_acts_once_and_with_the_askers_rights(platform):
    await platform.spawn(Patient)
    guest = await platform.attach("guest", operator=False)
    condition = "(not (exists ?n (and (total ?n) (< ?n 2))))"
    waiting = asyncio.ensure_future(guest.request_when("patient", Greet(name="a"), condition))
    for _ in range(3):
        await asyncio.sleep(1)
        await platform.ask("patient", Add())
    assert (await waiting).text == "False at 2"
    assert (open_jobs(platform, "patient"), len(platform.dead_letters)) == (0, 0)


async def test_request_when_is_cancelled_at_its_deadline(platform):
    await platform.spawn(Patient)
    with pytest.raises(NoReply):
        await platform.request_when("patient", Add(amount=100), Odd(), timeout=5)
    assert await platform.ask("patient", Add()) == 1
    await asyncio.sleep(1)
    assert await platform.ask("patient", Add(amount=0)) == 1
    with pytest.raises(NotUnderstood, match="nap"):
        await platform.request_when("patient", Nap(seconds=1), Odd())


async def test_request_whenever_acts_each_time_the_condition_becomes_true(platform):
    await platform.spawn(Patient)
    async with platform.request_whenever("patient", Greet(name="a"), Odd()) as greetings:
        for amount in (1, 2, 1, 1):
            await platform.ask("patient", Add(amount=amount))
            await asyncio.sleep(1)
        assert [(await anext(greetings)).text for _ in range(2)] == ["True at 1", "True at 5"]
    await asyncio.sleep(1)
    assert open_jobs(platform, "patient") == 0


@pytest.mark.parametrize(
    ("kind", "start", "reserve", "price"),
    [("english", 10, 0, 30), ("english", 10, 50, 50), ("english", 10, 60, None),
     ("dutch", 80, 0, 50), ("dutch", 80, 60, None)],
)  # fmt: skip
async def test_auctions_go_on_past_silent_confused_and_missing_bidders(
    platform, kind, start, reserve, price
):
    keen = await platform.spawn(Collector, "keen", budget=55)
    await platform.spawn(Collector, "careful", budget=25)
    await platform.spawn(Greeter)
    await platform.attach("silent")
    names = ["silent", "keen", "careful", "greeter", "nobody"]
    auction = getattr(platform, f"{kind}_auction")
    sale = await auction(names, "vase", start=start, step=10, reserve=reserve)
    assert (sale.price, keen.paid) == (price, [price] if price else [])
    with pytest.raises(Refused, match="no such bid"):
        await platform.ask(keen, Pay(item="vase", price=price or 10))


async def test_a_broker_relays_results_refusals_and_silence(platform):
    class Slow(Greeter):
        async def greet(self, action: Greet):
            await asyncio.sleep(1000)

    await platform.launch({"broker": Broker, "quick": Greeter, "slow": Slow})
    replies = await platform.ask_through("broker", "greeting", Greet(name="Ada"), within=2)
    assert replies.results["quick"].text == "Hello, Ada"
    assert replies.errors["slow"].reason.code == "timeout"
    replies = await platform.ask_through("broker", "greeting", Greet(name=""), limit=1)
    assert isinstance(replies.errors["quick"], Refused)
    with pytest.raises(Failed, match="no agent matches"):
        await platform.recruit("broker", "nothing", Add())


async def test_a_propagated_message_is_taken_once_by_each(platform):
    class Gossip(Propagating, Listener):
        services = ("gossip",)

    gossips = [await platform.spawn(Gossip) for _ in range(4)]
    await platform.propagate(gossips[0], "gossip", Note(n=1), hops=3)
    await platform.propagate(gossips[0], "gossip", Note(n=2), hops=0)
    await asyncio.sleep(1)
    assert [sorted(await platform.ask(one, Seen())) for one in gossips] == [[1, 2], [1], [1], [1]]


class J(Knowledgeable):
    """The agent j of FIPA's classic examples."""

    def __init__(self):
        self.beliefs = {
            "(mammal shark)",
            "(available-services j (set (reserve-ticket train) (reserve automobile)))",
        }
        self.heard = []

    def facts(self):
        return self.beliefs

    @on.disconfirm
    async def unlearn(self, text: str) -> None:
        self.beliefs.discard(text)

    @on.confirm
    @on.inform
    @on.refuse
    async def hear(self, message: Message) -> None:
        self.heard.append((message.performative, message.content, message.in_reply_to))


async def test_the_classic_examples_run_as_conversations(platform):
    j, i = await platform.spawn(J, "j"), await platform.attach("i")

    async def say(text, answered=False):
        await i.send(string.decode(text))
        return await i.receive() if answered else await platform.settle()

    weather = "weather( today, snowing )"
    await say(f'(confirm :sender i :receiver j :content "{weather}" :language Prolog)')
    bid = "(price (bid good02) 150)"
    await say(f"(inform :receiver j :content {bid} :in-reply-to round-4 :ontology auction)")
    refusal = "((action j (reserve-ticket LHR MUC)) (insufficient-funds ac12345))"
    await say(f"(refuse :sender i :receiver j :content {refusal} :language sl)")
    assert j.heard == [
        ("confirm", weather, None),
        ("inform", bid, "round-4"),
        ("refuse", refusal, None),
    ]

    registered = "(registered (server d1) (agent j))"
    answer = await say(f"(query-if :receiver j :content {registered} :reply-with r09)", True)
    assert (answer.content, answer.in_reply_to) == (f"((not {registered}))", "r09")

    services = "(iota ?x (available-services j ?x))"
    answer = await say(f"(query-ref :sender i :receiver j :content {services})", True)
    assert answer.content == f"((= {services} (set (reserve-ticket train) (reserve automobile))))"

    assert await i.query_if("j", "(mammal shark)")
    await say("(disconfirm :sender i :receiver j :content (mammal shark))")
    assert not await i.query_if("j", "(mammal shark)")

    class Typed(Agent):
        @on.query_if
        async def odd(self, claim: Odd) -> bool:
            return True

    await platform.spawn(Typed)
    answer = await say("(query-if :receiver typed :content (odd) :ontology www :language sl)", True)
    assert answer.performative == "not-understood"
    assert "(unsupported-value ontology)" in answer.content

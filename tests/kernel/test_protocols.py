import asyncio

import pytest

from adsum import Action, Agent, Concept, Fail, Failed, Message, NoReply, Refuse, Refused, on
from tests.kernel.cast import Add, Counter, Greet, Greeter, Note, Tally


class Job(Action[str]):
    size: int


class Count(Action[Note]):
    amount: int = 1
    then: str = ""


class Quote(Concept):
    price: int


class Bidder(Agent):
    def __init__(self, price, delay=0):
        self.price, self.delay, self.rejected = price, delay, []

    @on.cfp
    async def bid(self, job: Job) -> Quote:
        if not self.price:
            raise Refuse("busy")
        await asyncio.shield(asyncio.sleep(self.delay))
        return Quote(price=self.price * job.size)

    @on.accept_proposal
    async def work(self, job: Job, offer: Quote) -> str:
        return f"{job.size} for {offer.price}"

    @on.reject_proposal
    async def lost(self, offer: Quote) -> None:
        self.rejected.append(offer.price)


class Ticker(Agent):
    closed = 0

    @on.subscribe
    async def count(self, query: Count):
        if query.then == "refuse":
            raise Refuse("no")
        try:
            for n in range(query.amount):
                self.sent = n
                yield Note(n=n)
            if query.then == "fail":
                raise Fail("broke")
        finally:
            self.closed += 1


async def test_five_are_asked_and_one_is_silent(platform):
    names = [(await platform.spawn(Greeter)).name for _ in range(4)]
    await platform.attach("silent")
    replies = await platform.ask_many([*names, "silent"], Greet(name="a"), timeout=5)
    assert list(replies.results) == names
    assert isinstance(replies.errors["silent"], NoReply)
    assert "silent" in str(replies.errors["silent"])


async def test_contract_net(platform):
    dear = await platform.spawn(Bidder, "dear", price=9)
    cheap = await platform.spawn(Bidder, "cheap", price=2)
    await platform.spawn(Bidder, "busy", price=0)
    late = await platform.attach("late")
    names = ["dear", "cheap", "busy", "late", "nobody"]
    async with platform.call_for_proposals(names, Job(size=3), within=2) as bids:
        assert {bid.bidder: bid.offer.price for bid in bids} == {"dear": 27, "cheap": 6}
        kinds = {name: type(error) for name, error in bids.errors.items()}
        assert kinds == {"busy": Refused, "late": NoReply, "nobody": Failed}
        assert await bids[1].accept() == "3 for 6"
    call = await late.receive()
    assert call.protocol == "fipa-contract-net"
    assert call.reply_by is not None
    await late.send(call.reply("propose", Quote(price=1)))
    assert (await late.receive()).performative == "reject-proposal"
    await platform.settle()
    assert (dear.rejected, cheap.rejected) == ([27], [])
    assert len(platform.dead_letters) == 1


async def test_contract_net_in_sl_cannot_change_the_offer(platform):
    await platform.spawn(Bidder, price=2)
    call = Message("cfp", receiver="bidder", content="((job :size 3))", conversation_id="c")
    await platform.send(call)
    proposal = await platform.receive()
    assert "(quote :price 6)" in proposal.content
    for act, text in (("inform", "3 for 6"), ("failure", "no open proposal")):
        await platform.send(proposal.reply("accept-proposal", "((job :size 99))"))
        outcome = await platform.receive()
        assert outcome.performative == act
        assert text in outcome.content


async def test_a_subscription_ends_fails_or_is_refused(platform):
    await platform.spawn(Ticker)
    assert [note.n async for note in platform.subscribe("ticker", Count(amount=3))] == [0, 1, 2]
    for then, error in (("fail", Failed), ("refuse", Refused)):
        with pytest.raises(error):
            async for _ in platform.subscribe("ticker", Count(then=then)):
                pass


async def test_a_publisher_keeps_to_its_readers_pace_and_stops_when_it_leaves(platform):
    ticker = await platform.spawn(Ticker)
    async with platform.subscribe(ticker, Count(amount=10**9)) as notes:
        await asyncio.sleep(3600)
        assert ticker.sent <= 1000
        assert [(await anext(notes)).n for _ in range(1500)] == list(range(1500))
    await asyncio.sleep(1)
    assert ticker.closed == 1
    assert len(platform.dead_letters) == 0


async def test_a_subscriber_hears_that_the_publisher_has_ended(platform):
    counter = await platform.spawn(Counter)
    async with platform.subscribe(counter, Add()) as totals:
        assert await anext(totals) == 0
        await platform.ask(counter, Add(amount=4))
        assert await anext(totals) == 4
        await platform.ams.kill(counter)
        with pytest.raises(Failed, match="ended"):
            await anext(totals)


async def test_followed_updates_are_turns(platform):
    class Follower(Agent[Tally]):
        @on.start
        async def begin(self):
            await self.follow("ticker", Count(amount=3))

        @on.inform
        async def hear(self, note: Note) -> None:
            self.state.notes.append(note.n)

    await platform.spawn(Ticker)
    follower = await platform.spawn(Follower)
    await asyncio.sleep(1)
    assert follower.state.notes == [0, 1, 2]

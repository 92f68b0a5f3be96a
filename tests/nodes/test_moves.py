import asyncio
import itertools
import random

import pytest

from adsum import Action, Agent, Reason, Refused, State, on, step
from adsum.transport.star import Star
from tests.kernel.cast import Add, Counter, Greet, Greeter, Listener, Note, Seen


class Trip(State):
    ahead: tuple[str, ...] = ()
    behind: tuple[str, ...] = ()


class Go(Action[None]):
    node: str


class Traveller(Agent[Trip]):
    @step
    async def visit(self):
        self.state.behind += (self.node_name,)
        await self.inform("listener", Note(n=len(self.state.behind)))
        if not self.state.ahead:
            return await self.inform("platform", " ".join(self.state.behind))
        await self.move(self.state.ahead[0])
        self.state.ahead = self.state.ahead[1:]
        return self.visit

    @on.request
    async def go(self, action: Go) -> None:
        await self.move(action.node)

    @on.failure
    async def stuck(self, reason: Reason) -> None:
        await self.inform("platform", reason)


async def node_of(platform, name):
    return (await platform.ams.agents())[name].node


async def test_an_agent_tours_the_nodes_with_its_step_and_its_mail_in_order(star):
    async with star.hub() as hub, star.leaf("a", Traveller) as a, star.leaf("b", Traveller):
        await a.spawn(Listener)
        await hub.spawn(Traveller, state=Trip(ahead=("a", "b", "a", "main")))
        assert (await hub.receive()).content == "main a b a main"
        assert await hub.ask("listener", Seen()) == (1, 2, 3, 4, 5)


@pytest.mark.parametrize("kind", [Counter, Listener])
async def test_numbered_mail_from_every_node_is_handled_once_and_in_order(star, kind):
    class Recorder(kind):
        @on.inform
        async def hear(self, note: Note) -> None:
            await self.inform("log", note)

    async with star.hub() as hub, star.leaf("a", Recorder) as a, star.leaf("b", Recorder) as b:
        await hub.spawn(Listener, "log")
        await hub.spawn(Recorder)

        async def send(sender, base):
            for n in range(100):
                await sender.inform("recorder", Note(n=base + n))
                if n % 5 == 0:
                    await sender.df.find()
            await sender.ask("recorder", Seen())

        sending = asyncio.gather(send(hub, 0), send(a, 1000), send(b, 2000))
        for moves, node in enumerate(itertools.cycle(["a", "b", "main", "b", "a", "main"])):
            await hub.ams.move("recorder", node)
            if sending.done() and moves > 5:
                break
        await sending
        heard = await hub.ask("log", Seen())
        for base in (0, 1000, 2000):
            assert [n - base for n in heard if n // 1000 == base // 1000] == list(range(100))
        assert [len(node.dead_letters) for node in (hub, a, b)] == [0, 0, 0]


async def test_state_store_entry_and_subscription_travel(star):
    async with star.hub() as hub, star.leaf("a", Counter) as a:
        counter = await hub.spawn(Counter)
        await counter.df.modify("sums")
        await hub.ask("counter", Add(amount=2))
        async with hub.subscribe("counter", Add()) as totals:
            assert await anext(totals) == 2
            await hub.ams.move("counter", "a")
            assert await anext(totals) == 2
            await hub.ask("counter", Add())
            assert await anext(totals) == 3
        assert await hub.df.find("sums") == ["counter@shop"]
        assert dict(a.node.cells["counter"].agent.store) == {"2": 2, "3": 1}
    async with star.hub() as hub, star.leaf("a", Counter):
        await hub.launch({"counter": Counter})
        assert await hub.ask("counter", Add()) == 4
        assert await node_of(hub, "counter") == "a"


async def test_a_refusal_names_its_cause(star):
    class Strict(State):
        other: int = 0

    class Unlike(Agent[Strict]):
        wire_name = "counter"

    async with star.hub() as hub, star.leaf("a", Unlike) as a:
        async with star.leaf("down", Counter):
            pass
        await hub.spawn(Counter)
        await hub.spawn(Greeter)
        await a.spawn(Listener)
        for name, node, cause in [
            ("counter", "moon", "no node named 'moon'"),
            ("counter", "down", "offline"),
            ("greeter", "a", "'greeter' is not installed on node 'a'"),
            ("counter", "a", "no longer fits"),
        ]:
            with pytest.raises(Refused, match=cause):
                await hub.ams.move(name, node)
        with pytest.raises(Refused, match="taken"):
            await hub.ams.clone("counter", "listener", node="a")
        assert await hub.ask("counter", Add()) == 1
        assert await hub.ask("greeter", Greet(name="a"))


async def test_an_agent_whose_target_goes_down_stays_and_is_told_why(star, monkeypatch):
    async def vanish(self, transfer):
        star.cut(stay_down=True)

    async with star.hub() as hub, star.leaf("a", Traveller):
        await hub.spawn(Listener)
        await hub.spawn(Traveller)
        await hub.receive()
        monkeypatch.setattr(Star, "receive", vanish)
        await hub.ask("traveller", Go(node="a"))
        assert (await hub.receive()).content.code == "node-offline"
        assert await node_of(hub, "traveller") == "main"


async def test_moves_over_links_that_keep_dropping_leave_one_copy(star):
    async with star.hub() as hub, star.leaf("a", Counter) as a, star.leaf("b", Counter) as b:
        await hub.spawn(Counter)
        chance = random.Random(3)
        for total in range(1, 16):
            move = asyncio.ensure_future(hub.ams.move("counter", chance.choice(["a", "b", "main"])))
            for _ in range(chance.randrange(12)):
                await hub.inform("counter", Note(n=0))
            star.cut()
            await asyncio.gather(move, return_exceptions=True)
            for node in (a, b):
                await node.df.find()
            assert await hub.ask("counter", Add()) == total
        copies = [node.node.cells.get("counter") for node in (hub, a, b)]
        assert sum(copy.running for copy in copies if copy) == 1


async def test_a_clone_starts_on_another_node(star):
    async with star.hub() as hub, star.leaf("a", Counter):
        counter = await hub.spawn(Counter)
        await hub.ask(counter, Add(amount=5))
        twin = await counter.clone(node="a")
        assert (await hub.ask(twin, Add()), counter.state.total) == (6, 5)
        assert await node_of(hub, twin.local) == "a"


async def test_only_a_visitor_leaves_a_participants_node_by_itself(star):
    async with star.hub(Traveller) as hub, star.leaf("p", Traveller, token="p") as phone:
        await hub.spawn(Listener)
        await hub.spawn(Traveller, state=Trip(ahead=("p", "main")))
        assert (await hub.receive()).content == "main p main"
        native = await phone.spawn(Traveller, "native")
        with pytest.raises(Refused, match="only at the AMS's command"):
            await native.move("main")
        await hub.ams.move("native", "main")
        assert await node_of(hub, "native") == "main"


async def test_a_move_that_was_committed_is_made_after_a_restart(star, monkeypatch):
    async with star.hub() as hub, star.leaf("a", Traveller):
        await hub.spawn(Listener)
        monkeypatch.setattr(Star, "move", lambda *_: asyncio.Event().wait())
        traveller = await hub.spawn(Traveller, state=Trip(ahead=("a",)))
        await hub.settle()
        assert traveller.state.behind == ("main",)
    monkeypatch.undo()
    async with star.hub() as hub:
        await hub.launch({"listener": Listener, "traveller": Traveller})
        async with star.leaf("a", Traveller):
            assert (await hub.receive()).content == "main a"

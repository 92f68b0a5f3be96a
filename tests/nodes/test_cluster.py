import asyncio
import itertools
import random

import pytest
import trustme

from adsum import Failed, Platform, Refused, SpawnError
from adsum.storage import jetstream
from tests.kernel.cast import Add, Counter, Greet, Greeter, Listener, Note, Seen
from tests.nodes.nats import Servers
from tests.nodes.test_leaves import Echo, Mirror
from tests.nodes.test_moves import Traveller, Trip, node_of


@pytest.fixture
def servers(tmp_path):
    with Servers(tmp_path) as running:
        yield running


@pytest.fixture
def node(servers):
    return lambda name: Platform("shop", node=name, nats=servers.url)


async def test_there_is_one_ams_and_one_df(node):
    async with node("a") as a, node("b") as b:
        await a.spawn(Greeter)
        await a.spawn(Mirror)
        assert await b.df.find("greeting") == ["greeter@shop"]
        assert (await b.ask("greeter", Greet(name="Ada"))).text == "Hello, Ada"
        data = random.Random(1).randbytes(2_500_000)
        assert await b.ask("mirror", Echo(data=data)) == data
        assert await node_of(b, "greeter") == "a"
        assert sorted(await b.ams.nodes()) == ["a", "b"]
        with pytest.raises(SpawnError, match="taken"):
            await b.spawn(Greeter, "greeter")
        with pytest.raises(Failed, match="did you mean 'greeter'"):
            await b.ask("greter", Greet(name="Ada"))
        with pytest.raises(OSError, match="running already"):
            async with node("a"):
                pass
        async with b.df.watch("greeting") as changes:
            await anext(changes)
            await b.ams.kill("greeter")
            assert (await anext(changes))[0].services == ()
        await b.spawn(Greeter, "greeter")


async def test_two_nodes_that_claim_a_name_at_once_get_it_once(node):
    async with node("a") as a, node("b") as b:
        await asyncio.gather(*(one.launch({"counter": Counter}) for one in (a, b)))
        assert sum("counter" in one.node.cells for one in (a, b)) == 1


async def test_agents_go_on_when_their_node_leaves(node, monkeypatch):
    monkeypatch.setattr(jetstream, "_SLACK", 20_000)
    agents = {"counter": Counter, "greeter": Greeter}
    async with node("b") as b:
        async with node("a") as a:
            await a.launch(agents)
            await b.launch(agents)
            for _ in range(40):
                await b.ask("counter", Add(then="x" * 1000))
            await b.ams.suspend("counter")
            asking = asyncio.ensure_future(b.ask("counter", Add(then="x" * 2_000_000)))
            await b.inform("counter", Note(n=1))
            await b.node.network.courier.delivered([b.node.router.routes["counter"]])
        assert await b.ask("greeter", Greet(name="a"))
        await b.node.network.caught_up()
        await b.ams.resume("counter")
        assert await asking == 41
    async with node("c") as c:
        assert (await c.ams.agents())["counter"].state == "dormant"
        counter = await c.spawn(Counter)
        assert await c.ask("counter", Seen()) == (1,)
        assert (counter.name, len(counter.store)) == ("counter", 41)
        await c.ams.kill("counter")
        assert (await c.spawn(Counter)).state.total == 0


async def test_a_dormant_agent_can_be_given_up(node):
    async with node("b") as b:
        async with node("a") as a:
            await a.ask(await a.spawn(Counter), Add())
        await b.ams.kill("counter")
        assert (await b.spawn(Counter, "counter")).state.total == 0


async def test_a_node_that_has_been_replaced_cannot_commit(node):
    async with node("a") as a, node("b") as b:
        await a.ask(await a.spawn(Counter), Add())
        thief = b.node.network.membership
        await thief.storage.take("counter")
        stale = a.node.cells["counter"]
        assert await a.ask("counter", Add()) == 2
        assert stale.fenced
        assert stale.agent.state.total == 1


@pytest.mark.parametrize("kind", [Counter, Listener])
async def test_mail_keeps_its_order_across_moves(node, kind):
    class Recorder(kind):
        async def hear(self, note: Note) -> None:
            await self.inform("log", note)

    async with node("a") as a, node("b") as b:
        b.install(Recorder)
        await a.spawn(Listener, "log")
        await a.spawn(Recorder)
        await b.node.network.caught_up()

        async def send(sender, base):
            for n in range(100):
                await sender.inform("recorder", Note(n=base + n))
            await sender.ask("recorder", Seen())

        sending = asyncio.gather(send(a, 0), send(b, 1000))
        for moves, target in enumerate(itertools.cycle("ba")):
            await a.ams.move("recorder", target)
            if sending.done() and moves > 2:
                break
        await sending
        heard = await a.ask("log", Seen())
        for base in (0, 1000):
            assert [n - base for n in heard if n // 1000 == base // 1000] == list(range(100))


async def test_clones_and_refusals(node):
    async with node("a") as a, node("b") as b:
        await a.ask(await a.spawn(Counter), Add(amount=4))
        with pytest.raises(Refused, match="not installed on node 'b'"):
            await b.ams.move("counter", "b")
        b.install(Counter)
        await b.node.network.caught_up()
        await a.ams.clone("counter", "twin", node="b")
        assert (await a.ask("twin", Add()), await node_of(a, "twin")) == (5, "b")
        with pytest.raises(Refused, match="taken"):
            await a.ams.clone("counter", "twin", node="b")


async def test_an_agent_tours_members_and_their_leaves(servers, star):
    async with (
        star.hub(Traveller, node="a", nats=servers.url) as a,
        Platform("shop", node="b", nats=servers.url) as b,
        star.leaf("laptop", Traveller) as laptop,
    ):
        await laptop.spawn(Greeter)
        assert await b.df.find("greeting") == ["greeter@shop"]
        assert await b.ask("greeter", Greet(name="a"))
        await b.spawn(Listener)
        watcher = await a.attach("platform")
        await a.node.network.caught_up()
        await b.spawn(Traveller, state=Trip(ahead=("laptop", "b", "a", "laptop")))
        assert (await watcher.receive()).content == "b laptop b a laptop"
        assert await laptop.ask("listener", Seen()) == (1, 2, 3, 4, 5)


async def test_credentials_and_tls(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        pem := tmp_path / "server.pem"
    )
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    config = f'tls {{ cert_file: "{pem}", key_file: "{pem}" }}\n'
    config += 'authorization { user: adsum, password: "sesame" }'
    with Servers(tmp_path, config=config) as servers:

        async def greet(password):
            url = f"tls://adsum:{password}@127.0.0.1:{servers.ports[0]}"
            async with Platform(node="a", nats=url) as platform:
                return await platform.ask(await platform.spawn(Counter), Add())

        with pytest.raises(OSError, match="certificate"):
            await greet("sesame")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        with pytest.raises(OSError, match="Authorization") as refusal:
            await greet("wrong")
        assert "wrong" not in str(refusal.value)
        assert await greet("sesame") == 1

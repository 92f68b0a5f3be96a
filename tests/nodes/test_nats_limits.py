"""The cluster against the limits and the errors of a real nats-server."""

import asyncio
import random
import signal
from contextlib import ExitStack

import pytest

from adsum import AID, Platform
from adsum.storage import jet
from adsum_ontologies.management import DFAgentDescription, ServiceDescription
from tests.kernel.cast import Add, Counter, Greet, Greeter
from tests.nodes.nats import Servers
from tests.nodes.test_leaves import Echo, Mirror


def node(servers, name):
    return Platform("shop", node=name, nats=servers.url)


async def test_mail_and_commits_fit_a_lowered_max_payload(tmp_path):
    with Servers(tmp_path, config="max_payload: 64KB") as servers:
        async with node(servers, "a") as a, node(servers, "b") as b:
            await a.launch({"mirror": Mirror, "counter": Counter})
            data = random.Random(1).randbytes(1_500_000)
            assert await b.ask("mirror", Echo(data=data)) == data
            assert await b.ask("counter", Add(then="x" * 300_000)) == 1


async def test_too_small_a_max_payload_is_refused(tmp_path):
    config = "max_payload: 8KB"
    with Servers(tmp_path, config=config) as servers, pytest.raises(OSError, match="max_payload"):
        async with node(servers, "a"):
            pass


async def test_a_large_attachment_does_not_make_its_receiver_a_slow_consumer(tmp_path):
    with Servers(tmp_path, config="max_pending: 4MB") as servers:
        async with node(servers, "a") as a, node(servers, "b") as b:
            await a.spawn(Mirror)
            connection = a.node.network.membership.client._transport
            read = connection.read

            async def slowly(size):
                await asyncio.sleep(0.002)
                return await read(size)

            connection.read = slowly
            data = bytes(20_000_000)
            assert await b.ask("mirror", Echo(data=data), timeout=60) == data
            assert a.node.network.membership.client.stats["reconnects"] == 0


async def test_a_node_comes_back_after_the_server_has_sent_it_an_error(tmp_path):
    """nats-py, left alone, never reconnects after one."""
    with Servers(tmp_path) as servers:
        async with node(servers, "a") as a, node(servers, "b") as b:
            await a.spawn(Counter)
            await a.node.network.membership.client.publish("x" * 5000)
            assert await b.ask("counter", Add()) == 1


async def test_a_node_comes_back_when_its_password_is_valid_again(tmp_path):
    with Servers(tmp_path, config="authorization { token: first }") as servers:
        url, config = servers.url.replace("//", "//first@"), tmp_path / "nats-0.conf"
        async with Platform(node="a", nats=url) as a:
            await a.spawn(Counter)
            for old, new in (("first", "second"), ("second", "first")):
                config.write_text(config.read_text().replace(f"token: {old}", f"token: {new}"))
                servers.processes[0][0].send_signal(signal.SIGHUP)
                while new == "second" and a.node.network.membership.client.is_connected:  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
            assert await a.ask("counter", Add()) == 1


@pytest.mark.parametrize("long", ["name", "entry"])
async def test_a_df_entry_that_nats_cannot_hold_stops_nothing(tmp_path, caplog, long):
    name = f"{'x' * (5000 if long == 'name' else 5)}@jade"
    service = ServiceDescription(name="s" * (1 if long == "name" else 1_100_000), type="big")
    with Servers(tmp_path) as servers:
        async with node(servers, "a") as a, node(servers, "b") as b:
            a.directory.put(name, DFAgentDescription(name=AID(name), services=(service,)))
            await a.spawn(Greeter)
            assert await b.ask("greeter", Greet(name="a"))
            assert await a.df.find("big") == [name]
    assert "too large for NATS" in caplog.text


async def test_streams_are_not_made_with_one_copy_because_a_server_is_down(tmp_path, monkeypatch):
    monkeypatch.setattr(jet, "_CREATE", 4)
    with ExitStack() as stack:
        servers = stack.push(Servers(tmp_path, 3))
        servers.start(0)
        servers.start(1)
        with pytest.raises(OSError, match="JetStream"):
            async with node(servers, "a"):
                pass
        monkeypatch.undo()
        servers.start(2)
        async with node(servers, "a") as a:
            streams = await a.node.network.membership.client.jetstream().streams_info()
            assert [stream.config.num_replicas for stream in streams] == [3, 3, 3]


async def test_a_full_store_refuses_work_until_there_is_room(tmp_path):
    with Servers(tmp_path) as servers:
        async with node(servers, "a") as a:
            await a.ask(await a.spawn(Counter), Add())
            streams = a.node.network.membership.client.jetstream()
            config = (await streams.stream_info("adsum-shop-logs")).config
            await streams.update_stream(config.evolve(max_bytes=50_000, discard="new"))
            with pytest.raises(Exception, match=r"maximum bytes"):
                await a.ask("counter", Add(then="x" * 100_000))
            await streams.update_stream(config)
            while a.node.journal.failure:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            assert await a.ask("counter", Add()) == 2


async def test_tls_in_the_url_is_not_given_up_for_a_server_without_it(tmp_path):
    with Servers(tmp_path) as servers, pytest.raises(OSError, match=r"secure|TLS"):
        async with Platform(node="a", nats=servers.url.replace("nats://", "tls://secret@")):
            pass


async def test_a_server_without_jetstream_is_named_at_once(tmp_path):
    servers = Servers(tmp_path)
    (tmp_path / "nats-0.conf").write_text(f'listen: "127.0.0.1:{servers.ports[0]}"')
    with servers, pytest.raises(OSError, match="no JetStream"):
        async with Platform(node="a", nats=f"{servers.url},"):
            pass

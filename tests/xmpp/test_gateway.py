"""Logging in, losing the server, and `adsum up --xmpp`."""

import asyncio
import logging

import pytest
import trustme

from adsum import Failed, Message, Platform
from adsum.transport.xmpp import Xmpp
from benchmarks.messaging.prosody import COMPONENT, SECRET, prosody
from tests.nodes.nats import free_ports
from tests.running import Running, adsum, environment
from tests.xmpp.peers import PATIENCE, Count, Greet, Greeter, Repeat, Typed, watch

as_component = pytest.mark.parametrize("mode", ["component"])


async def test_a_failed_login_names_its_cause_and_leaves_no_task(server, tmp_path):
    components, clients = (f"127.0.0.1:{port}" for port in (server.component_port, server.port))
    trustme.CA().cert_pem.write_to_path(stranger := tmp_path / "ca.pem")
    before = asyncio.all_tasks()
    async with Platform() as platform:
        async with Xmpp(platform, "own@localhost", "right", server=clients, ca=server.ca):
            pass
        for address, secret, options, cause in [
            (COMPONENT, "wrong", {"server": components}, "not-authorized"),
            ("other.localhost", SECRET, {"server": components}, "host-unknown"),
            (COMPONENT, SECRET, {"server": f"127.0.0.1:{free_ports(1)[0]}"}, "refused|failed"),
            ("own@localhost", "wrong", {"server": clients}, "password was refused"),
            ("own@localhost", "right", {"server": clients, "ca": stranger}, "certificate verify"),
        ]:
            with pytest.raises(ConnectionError, match=cause):
                await platform.use(Xmpp(platform, address, secret, **options))
    if left := asyncio.all_tasks() - before:
        assert not (await asyncio.wait(left, timeout=PATIENCE))[1]


@pytest.mark.parametrize(
    ("name", "address", "secret", "options", "cause"),
    [
        ("adsum", "a b@c", SECRET, {}, "not an XMPP address"),
        ("adsum", COMPONENT, "", {}, "ADSUM_XMPP_SECRET"),
        ("adsum", COMPONENT, SECRET, {"server": "localhost:x"}, "HOST:PORT"),
        ("adsum", COMPONENT, SECRET, {"server": "xmpp.invalid"}, "no TLS"),
        ("localhost", COMPONENT, SECRET, {}, "another --name"),
    ],
)
async def test_bad_settings_are_refused_before_any_connection(
    name, address, secret, options, cause
):
    async with Platform(name) as platform:
        with pytest.raises(ValueError, match=cause):
            Xmpp(platform, address, secret, **options)


async def test_a_lost_server_is_reported_and_found_again(server, caplog):
    ports, back = free_ports(2), asyncio.Event()
    caplog.set_level(logging.INFO, "adsum")
    caplog.handler.addFilter(noted := lambda record: "is back" in record.msg and back.set())
    async with Platform() as platform:
        with prosody(*ports):
            await platform.use(Xmpp(platform, COMPONENT, SECRET, server=f"127.0.0.1:{ports[1]}"))
        await platform.send(Message("inform", receiver="ada@localhost", content="lost"))
        assert "may or may not" in (await platform.receive()).content
        with pytest.raises(Failed, match="not connected"):
            await platform.ask("ada@localhost", Count())
        with prosody(*ports):
            await asyncio.wait_for(back.wait(), PATIENCE)
            with pytest.raises(Failed, match="service-unavailable"):
                await platform.ask("ada@localhost", Count())
    caplog.handler.removeFilter(noted)


@as_component
async def test_a_sender_cannot_take_a_local_name(start, where):
    """As on a server that has a second domain, with the name of the platform."""
    agent = await start()
    async with Platform("localhost") as platform:
        await platform.spawn(Greeter, "greeter")
        platform.node.router.platform = "adsum"
        await platform.use(Xmpp(platform, COMPONENT, SECRET, server=where.server))
        platform.node.router.platform = "localhost"
        act, said = await agent.call("greeter", "hello")
        assert act == "failure" and "unauthorised" in said
        assert platform.dead_letters.total == 1


@as_component
async def test_watchers_outlive_a_restart(start, where, tmp_path):
    until = None
    for _ in range(2):
        async with Platform(data=tmp_path) as platform:
            await platform.use(Xmpp(platform, COMPONENT, SECRET, server=where.server))
            await platform.spawn(Greeter, "greeter")
            until = until or watch(await start(), f"greeter@{COMPONENT}")
            assert await until("active") == "available"
        assert await until("gone") == "unavailable"


@pytest.mark.parametrize("mode", ["component", "account"])
async def test_the_command(start, where, tmp_path):
    (secret := tmp_path / "secret").write_text(f"{SECRET}\r\n")
    options = "--no-bundled", "--xmpp", where.address, "--xmpp-server", where.server
    up = Running(tmp_path / "data", "examples/greeter.py", *options, "--xmpp-secret-file", secret)
    with up:
        assert f"XMPP as {where.address}" in up.ready
        agent = await start(Typed)
        assert (await agent.ask("greeter", Greet(name="Ada"))).text == "Hello, Ada"
        sniffing = "sniff", "greeter", "--recent", "10", "--count", "2"
        sniffed = (await asyncio.to_thread(up.run, *sniffing)).stdout
        assert agent.jid.bare in sniffed and "Hello, Ada" in sniffed
    assert "Traceback" not in up.output and "WARNING" not in up.output


def test_the_command_asks_for_the_secret(tmp_path):
    done = adsum("up", "--no-bundled", "--xmpp", COMPONENT, env=environment(tmp_path), check=False)
    assert done.returncode == 1 and "--xmpp-secret-file" in done.stderr


async def test_prosodys_usual_rate_limit_is_not_taken_for_a_lost_server(server, monkeypatch):
    ports = free_ports(2)
    with prosody(*ports, add="limits"):
        async with Platform() as near, Platform() as far:
            await far.spawn(Greeter, "greeter")
            await far.use(Xmpp(far, COMPONENT, SECRET, server=f"127.0.0.1:{ports[1]}"))
            where = {"server": f"127.0.0.1:{ports[0]}", "domains": [COMPONENT]}
            await near.use(Xmpp(near, "slow@localhost", SECRET, **where))
            monkeypatch.setattr("adsum.transport.xmpp.outbox._PATIENCE", 3)
            asking = near.ask(f"greeter@{COMPONENT}", Repeat(text="x" * 60_000, times=0))
            assert await asking == ""


async def test_an_account_does_not_log_in_without_tls(server):
    ports = free_ports(2)
    with prosody(*ports, without="tls"):
        async with Platform() as platform:
            gateway = Xmpp(platform, "own@localhost", SECRET, server=f"127.0.0.1:{ports[0]}")
            with pytest.raises(ConnectionError, match="TLS"):
                await platform.use(gateway)

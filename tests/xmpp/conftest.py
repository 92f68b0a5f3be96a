import itertools
import shutil
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest

from adsum import Platform
from adsum.transport.xmpp import Xmpp
from benchmarks.messaging.measure import second_process
from benchmarks.messaging.prosody import COMPONENT, SECRET, prosody
from tests.nodes.nats import free_ports

pytest.importorskip("spade")
numbers = itertools.count()


@pytest.fixture(scope="session")
def server():
    if shutil.which("prosody") is None:
        pytest.skip("prosody is not installed")
    port, component_port = free_ports(2)
    with prosody(port, component_port) as ca:
        yield SimpleNamespace(port=port, component_port=component_port, ca=ca)


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    ports = free_ports(2)
    with second_process("tests.xmpp.embedded", tmp_path_factory.mktemp("certs"), *ports) as said:
        assert said == "ready"
        yield SimpleNamespace(port=ports[0])


@pytest.fixture(params=["component", "account", "embedded"])
def mode(request):
    return request.param


@pytest.fixture
def where(mode, request):
    """The gateway's address and server, and the port for clients."""
    server = request.getfixturevalue("embedded" if mode == "embedded" else "server")
    address = COMPONENT if mode == "component" else f"adsum{next(numbers)}@localhost"
    port = server.component_port if mode == "component" else server.port
    return SimpleNamespace(address=address, server=f"127.0.0.1:{port}", port=server.port)


@pytest.fixture
async def home(where):
    from tests.xmpp.peers import Greeter

    async with Platform() as platform:
        await platform.spawn(Greeter, "greeter")
        await platform.use(Xmpp(platform, where.address, SECRET, server=where.server))
        yield platform


@pytest.fixture
async def start(where):
    """Starts a SPADE agent with a new account."""

    from tests.xmpp.peers import Plain

    def route(agent):
        if "@" in where.address:
            return where.address, {"agent": agent}
        return f"{agent}@{where.address}", {}

    async def start(kind=Plain):
        agent = kind(f"spade{next(numbers)}@localhost", "password", port=where.port)
        agent.route, agent.adsum = route, where.address
        await agent.start(auto_register=True)
        stack.push_async_callback(agent.stop)
        await agent.client.plugin["xep_0199"].ping("localhost")  # its presence has arrived
        return agent

    async with AsyncExitStack() as stack:
        yield start

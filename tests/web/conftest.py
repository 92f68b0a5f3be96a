import aiohttp
import pytest

from adsum import Platform
from adsum.web import Server
from tests.cli.agents import Lab, TallyKeeper


@pytest.fixture
async def server(tmp_path):
    async with Platform() as platform:
        await platform.launch({"lab": Lab, "tally": TallyKeeper})
        yield await platform.use(Server(platform, data=tmp_path))


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
async def http(server):
    """A client with the operator's token."""
    connector = aiohttp.TCPConnector(limit=0)
    headers = bearer(server.tokens.operator_token)
    async with aiohttp.ClientSession(server.url, headers=headers, connector=connector) as session:
        yield session

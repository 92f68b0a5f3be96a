from pathlib import Path

import aiohttp
import pytest

from adsum import Platform
from adsum.web import Server
from tests.browser import visit as visit
from tests.dashboard.agents import Till, Workshop
from tests.running import Running

HERE = Path(__file__).parent
PAGES = """\
[adsum.pages]
workshop = sample_pages:workshop
guest = sample_pages:guest
broken = sample_pages:missing
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A platform with the sample agents, and a package of pages installed."""
    site = tmp_path_factory.mktemp("site")
    (package := site / "sample_pages-1.0.dist-info").mkdir()
    (package / "METADATA").write_text("Name: sample-pages\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(PAGES)
    env = {"PYTHONPATH": f"{site}:{HERE / 'site'}"}
    files = (HERE / "agents.py", HERE / "porter.py")
    with Running(site / "data", "--no-bundled", *files, env=env) as platform:
        yield platform


@pytest.fixture
async def server():
    """The same agents in this process."""
    async with Platform() as platform:
        await platform.launch({"workshop": Workshop, "till": Till})
        yield await platform.use(Server(platform))


@pytest.fixture
async def http(server):
    """A client with the operator's token."""
    headers = {"Authorization": f"Bearer {server.tokens.operator_token}"}
    async with aiohttp.ClientSession(server.url, headers=headers) as session:
        yield session

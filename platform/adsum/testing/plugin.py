"""The pytest plugin. It imports the platform only for tests that ask for it."""

from collections.abc import AsyncIterator, Generator
from importlib.util import find_spec
from typing import TYPE_CHECKING

import pytest

import adsum.testing

if TYPE_CHECKING:
    from adsum.testing import VirtualPlatform

_PLATFORM = pytest.StashKey["VirtualPlatform"]()

if find_spec("pytest_asyncio"):
    import pytest_asyncio

    @pytest_asyncio.fixture
    async def platform(request: pytest.FixtureRequest) -> AsyncIterator[VirtualPlatform]:
        """A platform on a virtual clock, which encodes all content."""
        async with adsum.testing.VirtualPlatform() as running:
            request.node.stash[_PLATFORM] = running
            yield running

else:

    @pytest.fixture(name="platform")
    def _lacking() -> None:
        pytest.fail('the platform fixture needs an extra: pip install ".[testing]"', pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    """Fail the test itself, rather than its teardown, with what a handler raised."""
    try:
        yield
    finally:
        if _PLATFORM in item.stash:
            item.stash[_PLATFORM].check()

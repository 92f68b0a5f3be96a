import pytest

from tests.interop.mock import MockPlatform


@pytest.fixture
async def mock():
    async with MockPlatform() as platform:
        yield platform

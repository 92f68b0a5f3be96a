import pytest

from tests.browser import visit as visit
from tests.running import Running


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Running(tmp_path_factory.mktemp("campus")) as platform:
        yield platform

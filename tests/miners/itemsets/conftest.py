"""The two ways in which a search can run."""

import pytest

from adsum_miners import running


@pytest.fixture(params=["plain", "compiled"], scope="module")
def run_mode(request):
    """Run each search as plain Python, then as machine code."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running, "_warm", set())
        patch.setattr(running, "PATIENCE", 1e9)
        patch.setattr(running, "SMALL", 10**9 if request.param == "plain" else -1)
        yield request.param

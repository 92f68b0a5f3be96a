import json

import pytest

from adsum_miners import running


@pytest.fixture(params=["plain", "compiled"], scope="module")
def engine(request):
    """Runs the tests of a module with the kernels uncompiled, and again compiled."""
    with pytest.MonkeyPatch.context() as patch:
        plain = request.param == "plain"
        patch.setattr(running, "SMALL", 10**9 if plain else -1)
        patch.setattr(running, "PATIENCE", 10**9)
        patch.setattr(running, "_warm", set())
        yield request.param


@pytest.fixture(scope="session")
def expected(data):
    """The agreed answers for a data set: `expected(name, task)`."""
    answers = json.loads((data / "mining" / "expected.json").read_text())
    entries = answers["workloads"] + answers["tiny"]
    return lambda name, task: next(
        entry for entry in entries if entry["dataset"] == name and entry["task"].startswith(task)
    )

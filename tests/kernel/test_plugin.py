import asyncio
import subprocess
import sys

import pytest

from adsum import NoReply
from adsum.testing import VirtualPlatform
from tests.kernel.cast import Add, Counter, Greeter, Nap

FAILING = """
from adsum import Agent, Concept, on

class Note(Concept):
    pass

class Faulty(Agent):
    @on.inform
    async def hear(self, note: Note) -> None:
        raise KeyError("in the handler")

async def test_it(platform):
    await platform.inform(await platform.spawn(Faulty), Note())
    await platform.settle()
"""


def test_a_handler_that_raises_fails_the_test(tmp_path):
    (tmp_path / "test_it.py").write_text(FAILING)
    command = [sys.executable, "-m", "pytest", "-q", "--asyncio-mode=auto"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed" in run.stdout
    assert "KeyError: 'in the handler'" in run.stdout


def test_an_hour_passes_at_once_and_alike_each_time():
    async def trace():
        mails = []
        async with VirtualPlatform() as platform:
            with platform.node.router.traffic.listen(mails.append):
                await platform.launch({"greeter": Greeter, "a": Counter, "b": Counter})
                await platform.ask_many(["a", "b"], Add())
                with pytest.raises(NoReply):
                    await platform.ask("greeter", Nap(seconds=7200), timeout=3600)
                await platform.settle()
        return [(mail.id, round(mail.at), mail.act, mail.sender, mail.to) for mail in mails]

    first = asyncio.run(trace())
    assert first == asyncio.run(trace())
    assert first[-1][1] - first[0][1] == 7200

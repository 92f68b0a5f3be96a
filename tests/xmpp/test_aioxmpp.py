"""aioxmpp needs older packages than ours, so `AIOXMPP_PYTHON` may name another interpreter."""

import asyncio
import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from adsum import Failed
from benchmarks.messaging.measure import running
from tests.xmpp.peers import Count

PYTHON = os.environ.get("AIOXMPP_PYTHON") or (find_spec("aioxmpp") and sys.executable)


@pytest.mark.skipif(not PYTHON, reason="set AIOXMPP_PYTHON to a Python that has aioxmpp and pytz")
@pytest.mark.parametrize("mode", ["component"])
async def test_a_client_asks_watches_registers_and_is_asked(home, start, where):
    owner = await start()  # makes the account
    await owner.stop()
    script = Path(__file__).with_name("aioxmpp_client.py")
    with running(PYTHON, script, owner.name, where.port, stdout=subprocess.PIPE) as client:

        async def heard():
            return json.loads(await asyncio.to_thread(client.stdout.readline))

        greeting = await heard()
        assert (json.loads(greeting["body"])["text"], greeting["thread"]) == ("Hello, Ada", "t1")
        assert await heard() == {"status": "active"}
        assert (await heard())["act"] == "inform"
        [name] = await home.df.find("count")
        assert await home.ask(name, Count()) == 7
        with pytest.raises(Failed, match="not-acceptable"):
            await home.ask(name, Count())

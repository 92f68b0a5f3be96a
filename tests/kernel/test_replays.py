"""A turn that is interrupted and replayed gets the replies that belong to its asks."""

import asyncio

import pytest

from adsum import Agent, Failed, Platform, on
from tests.kernel.cast import Add, Counter, Note, Tally


async def replayed(folder, first, again):
    """What a payer is told for each amount, and the counter's total."""
    told, asked = {}, asyncio.Event()

    class Payer(Agent[Tally]):
        @on.inform
        async def pay(self, note: Note) -> None:
            for amount in again if asked.is_set() else first:
                try:
                    told[amount] = await self.ask("counter", Add(amount=amount))
                except Failed as error:
                    told[amount] = error.reason.code
            if not asked.is_set():
                asked.set()
                await asyncio.Future()

    async with Platform(data=folder, grace=1) as platform:
        await platform.launch({"counter": Counter, "payer": Payer})
        await platform.inform("payer", Note(n=0))
        await asked.wait()
    told.clear()
    async with Platform(data=folder) as platform:
        await platform.launch({"counter": Counter, "payer": Payer})
        await platform.settle()
        return told, await platform.ask("counter", Add(amount=0))


@pytest.mark.parametrize("again", [(1, 10, 100), (100, 1, 10), (10, 1, 100)])
async def test_asks_may_come_in_another_order(tmp_path, caplog, again):
    assert await replayed(tmp_path, (1, 10, 100), again) == ({1: 1, 10: 11, 100: 111}, 111)
    assert "replays" not in caplog.text


async def test_an_ask_whose_content_has_changed_is_not_done_twice(tmp_path, caplog):
    assert await replayed(tmp_path, (1,), (2,)) == ({2: 1}, 1)
    assert "payer replays a turn with other content in its add to counter" in caplog.text


async def test_a_loop_that_was_cut_short_and_comes_in_another_order_fails(tmp_path):
    told, total = await replayed(tmp_path, (1,), (10, 1))
    assert (told[1], total) == ("replayed-out-of-order", 1)


async def test_a_replay_may_go_on_to_repeat_what_it_has_asked(tmp_path):
    assert await replayed(tmp_path, (1,), (1, 1, 10)) == ({1: 2, 10: 12}, 12)

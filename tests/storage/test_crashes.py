import random
import subprocess
import sys
from pathlib import Path

from adsum import Platform
from tests.kernel.cast import Add, Counter, Seen
from tests.storage.program import AGENTS

ROOT = Path(__file__).parents[2]


def start(folder, scene):
    command = [sys.executable, "-m", "tests.storage.program", str(folder), scene]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def play(folder, scene):
    return start(folder, scene).communicate()[0].split()


async def test_every_acknowledged_request_survives_a_kill(tmp_path):
    chance, acknowledged = random.Random(1), 0
    for _ in range(3):
        with start(tmp_path, "stream") as program:
            totals = [int(program.stdout.readline()) for _ in range(chance.randint(1, 200))]
            program.kill()
            totals += map(int, program.stdout.read().split())
        assert totals[0] - acknowledged in (1, 2)  # one request was under way
        assert totals == list(range(totals[0], totals[-1] + 1))
        acknowledged = totals[-1]
    async with Platform(data=tmp_path) as platform:
        counter = await platform.spawn(Counter)
        await platform.settle()
        assert counter.state.total - acknowledged in (0, 1)
        assert len(counter.store) == counter.state.total


async def test_an_agent_spawned_at_run_time_comes_back_suspended_with_its_mail(tmp_path):
    play(tmp_path, "queue")
    async with Platform(data=tmp_path) as platform:
        await platform.launch(AGENTS)
        info = (await platform.ams.agents())["spawned"]
        assert (info.state, info.mailbox) == ("suspended", 1)
        assert "spawned@adsum" in await platform.df.find("counting")
        await platform.ams.resume("spawned")
        assert await platform.ask("spawned", Seen()) == (1,)
        assert await platform.ask("spawned", Add()) == 6


async def test_a_replayed_turn_gets_the_recorded_reply(tmp_path):
    play(tmp_path, "pay")
    async with Platform(data=tmp_path) as platform:
        await platform.launch(AGENTS)
        await platform.settle()
        counter, payer = (platform.node.cells[name].agent for name in ("counter", "payer"))
        assert (counter.state.total, payer.state.total) == (10, 10)
        assert counter.state.notes == [7, 8]
        assert len(platform.dead_letters) == 0


async def test_a_message_that_kills_its_node_three_times_is_a_dead_letter(tmp_path):
    runs = [play(tmp_path, scene) for scene in ("poison", "again", "again", "again")]
    assert runs == [["dying"]] * 3 + [[]]
    async with Platform(data=tmp_path) as platform:
        assert (await platform.spawn(AGENTS["fragile"])).state.notes == [1, 2]
        (letter,) = platform.dead_letters
        assert (letter.reason.code, letter.message.content.n) == ("poison", 13)


async def test_committed_mail_to_a_stateless_agent_is_kept_until_it_is_handled(tmp_path):
    play(tmp_path, "tell")
    for heard in ((1,), ()):
        async with Platform(data=tmp_path) as platform:
            await platform.launch(AGENTS)
            assert await platform.ask("listener", Seen()) == heard


async def test_a_full_disk_refuses_new_work_and_keeps_the_old(tmp_path):
    assert play(tmp_path, "full") == ["1", "2", "not-stored"]
    async with Platform(data=tmp_path) as platform:
        assert await platform.ask(await platform.spawn(Counter), Add()) == 3

import asyncio
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from adsum import Agent, Failed, Message, Platform, Refused, SpawnError, State, on, step
from adsum.storage import sqlite
from adsum.storage.backup import backup, restore
from tests.kernel.cast import Add, Counter, Greeter, Note, Seen, Tally

SAMPLE = Path(__file__).parent / "samples" / "format-1.db"


class Follower(Agent[Tally]):
    @on.request
    async def begin(self, action: Seen) -> tuple[int, ...]:
        await self.follow("feed", Watch())
        await self.df.register("following")
        return ()

    @on.inform
    async def hear(self, note: Note) -> None:
        self.state.notes.append(note.n)
        await self.inform("platform", note)


class Watch(Note):
    n: int = 0


class Feed(Counter):
    @on.subscribe
    async def notes(self, query: Watch):
        while True:
            yield Note(n=self.state.total)
            await self.changed()


class Machine(Counter):
    @step
    async def first(self):
        self.state.notes.append(1)
        return self.second

    @step(when=lambda self: self.state.total > 0)
    async def second(self):
        self.state.notes.append(2)


def files_hold(folder, secret):
    return any(secret in path.read_bytes() for path in folder.iterdir() if path.name != "lock")


async def test_a_machine_goes_on_from_its_step(tmp_path):
    for amount, notes in ((0, [1]), (1, [1, 2]), (1, [1, 2])):
        async with Platform(data=tmp_path) as platform:
            machine = await platform.spawn(Machine)
            await platform.ask(machine, Add(amount=amount))
            await platform.settle()
            assert machine.state.notes == notes


async def test_subscriptions_and_a_changed_df_entry_come_back(tmp_path):
    agents = {"feed": Feed, "follower": Follower}
    async with Platform(data=tmp_path) as platform:
        await platform.launch(agents)
        await platform.ask("follower", Seen())
        assert (await platform.receive()).content.n == 0
    async with Platform(data=tmp_path) as platform:
        await platform.launch(agents)
        assert await platform.df.find("following") == ["follower@adsum"]
        await platform.ask("feed", Add(amount=4))
        while (await platform.receive()).content.n != 4:
            pass


async def test_a_raw_subscription_starts_again(tmp_path):
    for run in range(2):
        async with Platform(data=tmp_path) as platform:
            await platform.spawn(Feed)
            if not run:
                await platform.send(Message("subscribe", receiver="feed", content=Watch()))
            acts = [(await platform.receive()).performative for _ in range(2)]
            assert acts == ["agree", "inform"]


async def test_an_agent_whose_class_is_absent_is_dormant_and_keeps_its_mail(tmp_path):
    async with Platform(data=tmp_path) as platform:
        await platform.spawn(Counter, "c")
    async with Platform(data=tmp_path) as platform:
        await platform.launch({"greeter": Greeter})
        assert (await platform.ams.agents())["c"].state == "dormant"
        await platform.inform("c", Note(n=3))
        with pytest.raises(Refused, match="not installed"):
            await platform.ams.resume("c")
        with pytest.raises(SpawnError, match="taken"):
            await platform.spawn(Greeter, "c")
    async with Platform(data=tmp_path) as platform:
        platform.install(Counter)
        assert await platform.ask("c", Seen()) == (3,)


async def test_state_that_no_longer_fits_is_upgraded_or_stops_the_agent(tmp_path):
    class Sum(State):
        sum: int = 0

    class Renamed(Agent[Sum]):
        wire_name = "counter"

    class Upgraded(Renamed):
        wire_name = "counter"

        @classmethod
        def upgrade(cls, saved):
            return {"sum": saved["total"]}

    async with Platform(data=tmp_path) as platform:
        await platform.ask(await platform.spawn(Counter), Add(amount=9))
    async with Platform(data=tmp_path) as platform:
        with pytest.raises(SpawnError, match=r"no longer fits.*total.*upgrade"):
            await platform.spawn(Renamed)
    async with Platform(data=tmp_path) as platform:
        assert (await platform.spawn(Upgraded)).state.sum == 9


async def test_settings_are_kept_and_using_the_store_is_enough(tmp_path):
    class Shelf(Agent):
        def __init__(self, folder: Path):
            self.folder = folder

        @on.request
        async def add(self, action: Add) -> int:
            self.store[f"{self.folder.name}{len(self.store)}"] = 1
            return len(self.store)

    async with Platform(data=tmp_path) as platform:
        await platform.ask(await platform.spawn(Shelf, "s", folder=Path("a")), Add())
    async with Platform(data=tmp_path) as platform:
        platform.install(Shelf)
        assert await platform.ask("s", Add()) == 2
        with pytest.raises(SpawnError, match="must be data"):
            await platform.spawn(
                type("Odd", (Counter,), {"__init__": lambda self, x: None}), x=asyncio.Event()
            )


async def test_a_log_is_folded_and_large_entries_are_split(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_SLACK", 2000)
    monkeypatch.setattr(sqlite, "_PART", 500)
    for run in (1, 2):
        async with Platform(data=tmp_path) as platform:
            counter = await platform.spawn(Counter)
            for _ in range(150):
                await platform.ask(counter, Add())
            assert len(counter.store) == counter.state.total == 150 * run
    with closing(sqlite3.connect(tmp_path / sqlite.FILE)) as database:
        assert database.execute("SELECT count(*) FROM entries").fetchone()[0] < 30


async def test_killing_and_scrubbing_leave_no_trace(tmp_path):
    class Diary(Agent[Tally]):
        @on.request
        async def write(self, action: Add) -> int:
            self.store["page"] = action.then
            if not action.then:
                self.scrub()
            return 0

    async with Platform(data=tmp_path) as platform:
        diary = await platform.spawn(Diary)
        for erase in (lambda: platform.ask(diary, Add()), lambda: platform.ams.kill(diary)):
            await platform.ask(diary, Add(then="my secret"))
            assert files_hold(tmp_path, b"my secret")
            await erase()
            await platform.flush()
            assert not files_hold(tmp_path, b"my secret")


async def test_storage_that_fails_for_a_while_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("adsum.kernel.journal._RETRY", 0.01)
    async with Platform(data=tmp_path) as platform:
        counter = await platform.spawn(Counter)
        database = platform.node.journal.storage._database
        await platform.ask(counter, Add())
        await platform.settle()
        database.execute("PRAGMA query_only = ON")
        with pytest.raises(Failed, match="cannot store"):
            await platform.ask(counter, Add(amount=100))
        database.execute("PRAGMA query_only = OFF")
        recovered = asyncio.Event()
        platform.node.journal.after(recovered.set)
        await recovered.wait()
        assert await platform.ask(counter, Add()) == 2
    async with Platform(data=tmp_path) as platform:
        assert await platform.ask(await platform.spawn(Counter), Add()) == 3


async def test_a_folder_has_one_platform(tmp_path):
    async with Platform("first", data=tmp_path):
        with pytest.raises(OSError, match="in use by the platform 'first'"):
            async with Platform("second", data=tmp_path):
                pass


async def test_backup_of_a_running_platform_and_restore(tmp_path):
    data, file = tmp_path / "data", tmp_path / "backup"
    async with Platform(data=data) as platform:
        await platform.ask(await platform.spawn(Counter), Add(amount=5))
        backup(data, file)
        await platform.ask("counter", Add(amount=100))
        with pytest.raises(OSError, match="in use"):
            restore(file, data)
    with pytest.raises(ValueError, match="cannot be read"):
        restore(Path(__file__), data)
    restore(file, data)
    async with Platform(data=data) as platform:
        assert (await platform.spawn(Counter)).state.total == 5
    assert (data / "before-restore-1.db").exists()


async def test_a_later_format_is_refused(tmp_path):
    shutil.copy(SAMPLE, tmp_path / sqlite.FILE)
    with closing(sqlite3.connect(tmp_path / sqlite.FILE)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(ValueError, match="format 99"):
        async with Platform(data=tmp_path):
            pass


async def test_the_sample_of_format_1_opens_whole(tmp_path):
    shutil.copy(SAMPLE, tmp_path / sqlite.FILE)
    async with Platform(data=tmp_path) as platform:
        await platform.launch({"feed": Feed, "follower": Follower, "machine": Machine})
        agents = await platform.ams.agents()
        assert (agents["machine"].step, agents["machine"].state) == ("second", "suspended")
        assert await platform.df.find("following") == ["follower@adsum"]
        assert dict(platform.node.cells["feed"].agent.store) == {"3": 3}
        assert (await platform.receive()).content == Note(n=3)
        assert platform.dead_letters[0].message.content == "lost"
        await platform.ams.resume("machine")
        assert await platform.ask("machine", Seen()) == (1, 5, 6)

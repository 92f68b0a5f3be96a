"""A platform that the tests kill: `python -m tests.storage.program FOLDER SCENE`."""

import asyncio
import contextlib
import os
import resource
import signal
import sys
from pathlib import Path

from adsum import Action, Agent, AskError, Platform, on
from tests.kernel.cast import Add, Counter, Listener, Note, Tally


def die():
    os.kill(os.getpid(), signal.SIGKILL)


class Pay(Action[int]):
    fuse: str


class Payer(Agent[Tally]):
    """Dies after its ask has been answered, for as long as the fuse is there."""

    @on.inform
    async def pay(self, action: Pay) -> None:
        await self.inform("counter", Note(n=7))
        if not os.path.exists(action.fuse):  # noqa: ASYNC240
            await self.df.find()  # a replay need not repeat its asks of others
        self.state.total = await self.ask("counter", Add(amount=10))
        if os.path.exists(action.fuse):  # noqa: ASYNC240
            os.remove(action.fuse)
            die()
        await self.inform("counter", Note(n=8))


class Fragile(Agent[Tally]):
    @on.inform
    async def hear(self, note: Note) -> None:
        if note.n == 13:
            print("dying", flush=True)
            die()
        self.state.notes.append(note.n)


AGENTS = {"counter": Counter, "payer": Payer, "fragile": Fragile, "listener": Listener}


async def main(folder, scene):
    async with Platform(data=folder) as platform:
        await platform.launch(AGENTS)
        if scene == "stream":
            while True:
                print(await platform.ask("counter", Add()), flush=True)
        if scene == "pay":
            (fuse := Path(folder, "fuse")).touch()
            await platform.inform("payer", Pay(fuse=str(fuse)))
        if scene == "poison":
            await platform.ams.suspend("fragile")
            for n in (1, 13, 2):
                await platform.inform("fragile", Note(n=n))
        if scene in ("poison", "again"):
            with contextlib.suppress(AskError):  # unless that was stored before the crash
                await platform.ams.resume("fragile")
        if scene == "tell":
            await platform.ams.suspend("listener")
            await platform.ask("counter", Add(then="tell"))
            await platform.settle()
            die()
        if scene == "queue":
            await platform.spawn(Counter, "spawned", state=Tally(total=5))
            await platform.ams.suspend("spawned")
            await platform.inform("spawned", Note(n=1))
            die()
        if scene == "full":
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, resource.RLIM_INFINITY))
            try:
                for size in (0, 0, 400_000):
                    print(await platform.ask("counter", Add(then="x" * size)), flush=True)
            except AskError as error:
                print(error.reason.code, flush=True)
            die()
        await platform.settle()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

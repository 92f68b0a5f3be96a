"""The console's prompt, or its reading of a script from standard input."""

import asyncio
import contextlib
import sys
import threading

import aiohttp
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.patch_stdout import patch_stdout

from adsum.cli.console.completion import Completions
from adsum.cli.console.dialogue import Dialogue
from adsum.cli.console.forms import is_complete
from adsum.cli.display import one_line
from adsum.web.folder import data_folder
from adsum.web.questions import streams

_SILENCE = 30.0


async def run(name: str | None) -> None:
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=10)) as http:
        dialogue = Dialogue(http, name)
        connection = dialogue.connection
        await connection.open()
        reading = _prompt if sys.stdin.isatty() else _script
        tasks = [asyncio.create_task(work) for work in (connection.run(), reading(dialogue))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
            if unconfirmed := await connection.drain():
                raise OSError(f"{unconfirmed} messages may not have reached the platform")
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await connection.close()


async def _prompt(dialogue: Dialogue) -> None:
    connection = dialogue.connection

    def status() -> str:
        waiting = len(dialogue.questions)
        parts = (
            connection.aid if connection.online else "offline",
            f"{waiting} open" if waiting else "",
            dialogue.progress,
        )
        return one_line("  ".join(filter(None, parts)))

    session = PromptSession[str](
        lambda: f"{one_line(connection.aid.local)}> ",
        multiline=True,
        prompt_continuation=lambda width, *_: "... ".rjust(width),
        key_bindings=_keys(),
        history=_history(),
        completer=ThreadedCompleter(Completions(lambda: connection.remote)),
        complete_while_typing=False,
        bottom_toolbar=status,
    )
    dialogue.on_change = session.app.invalidate
    print(f"Attached to {connection.remote.url} as {one_line(connection.aid)}. Try `help`.")
    with patch_stdout():
        while True:
            try:
                text = await session.prompt_async()
            except KeyboardInterrupt:
                cancels = dialogue.questions and not session.default_buffer.text
                text = "cancel" if cancels else ""
            except EOFError:
                return
            if not await dialogue.enter(text):
                return


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if is_complete(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.newline()

    return keys


def _history() -> History:
    path = data_folder() / "console-history"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)


async def _script(dialogue: Dialogue) -> None:
    """Carry out each input in turn. At the end, wait for the answers that are due."""
    loop, lines, news = asyncio.get_running_loop(), asyncio.Queue[str](), asyncio.Event()
    dialogue.on_change = news.set

    def read() -> None:
        with contextlib.suppress(RuntimeError), open(0, closefd=False, errors="replace") as source:
            for line in source:
                loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, "")

    threading.Thread(target=read, daemon=True).start()
    text = ""
    while True:
        text += (line := await lines.get())
        if line and not is_complete(text):
            continue
        if not await dialogue.enter(text) or not line:
            break
        text = ""
        sys.stdout.flush()
    while due := next((one for one in dialogue.questions if not streams(one)), None):
        news.clear()
        try:
            await asyncio.wait_for(news.wait(), _SILENCE)
        except TimeoutError:
            raise OSError(f"{due.receiver[0]} has not replied; the outcome is unknown") from None

"""Runs a platform as a process, from its start to the signal that stops it."""

import asyncio
import contextlib
import logging
import os
import shlex
import shutil
import signal
import sys
from collections.abc import Callable

from adsum.cli.display import safe
from adsum.cli.loading import Kinds, agents_in, installed_agents, needs_settings
from adsum.cli.up import Options
from adsum.runtime import Platform
from adsum.web.folder import data_folder
from adsum.web.server import Server

log = logging.getLogger("adsum")


class _SafeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return safe(super().format(record))


def run(options: Options) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_SafeFormatter("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    log.setLevel(logging.INFO)
    kinds = (installed_agents() if options.bundled else {}) | agents_in(options.files or ())
    with (
        asyncio.Runner(loop_factory=_loop_factory()) as runner,
        contextlib.suppress(asyncio.CancelledError),
    ):
        runner.run(_serve(options, kinds))


def _loop_factory() -> Callable[[], asyncio.AbstractEventLoop]:
    try:
        from uvloop import new_event_loop
    except ImportError:
        return asyncio.new_event_loop
    return new_event_loop


def _stop_on_signals() -> None:
    """The first signal cancels this task. Ctrl+C pressed again ends the process at once."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task is not None
    first: float | None = None

    def stop(number: int, frame: object) -> None:
        nonlocal first
        if first is None:
            first = loop.time()
            loop.call_soon_threadsafe(task.cancel)
        elif number == signal.SIGINT and loop.time() > first + 0.5:  # make passes the first on
            os._exit(130)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)


async def _serve(options: Options, kinds: Kinds) -> None:
    _stop_on_signals()
    folder = data_folder()
    async with Platform(options.name, node=options.node or "main") as platform:
        server = Server(
            platform,
            host=options.host,
            port=options.port,
            data=folder,
            certificate=options.tls_cert,
            key=options.tls_key,
            behind_proxy=options.behind_proxy,
            names=options.allow_host or (),
        )
        started = await _launch(platform, kinds)
        await platform.use(server)
        names = ", ".join(["ams", "df", *started])
        print(f"Ready: {options.name} at {server.url} with {names}", _next_steps(), sep="\n")
        sys.stdout.flush()
        await asyncio.Event().wait()


async def _launch(platform: Platform, kinds: Kinds) -> list[str]:
    platform.install(*kinds.values())
    ready = {name: kind for name, kind in kinds.items() if not needs_settings(kind)}
    for name in kinds.keys() - ready.keys():
        log.info("%s needs settings: start one with `adsum spawn %s KEY=VALUE`", name, name)
    for name, kind in ready.items():
        await platform.spawn(kind, name)
    return list(ready)


def _next_steps() -> str:
    """What to type in a second terminal, which may not have this environment."""
    program = sys.argv[0]
    if program.endswith(".py"):
        command = f"{shlex.quote(sys.executable)} -m adsum.cli"
    else:
        command = "adsum" if shutil.which("adsum") == program else shlex.quote(_nearby(program))
    lines = ["In a second terminal, in this folder:"]
    if os.environ.get("ADSUM_DATA"):
        lines.append(f"  export ADSUM_DATA={shlex.quote(str(data_folder().absolute()))}")
    lines += [f"  {command} {rest}" for rest in ("ps", "describe ams", "console")]
    return "\n".join(lines)


def _nearby(path: str) -> str:
    relative = os.path.relpath(path)
    return path if relative.startswith("..") or os.sep not in relative else relative

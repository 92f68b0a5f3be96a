"""Runs a platform as a process, from its start to the signal that stops it."""

import asyncio
import contextlib
import gc
import logging
import os
import shlex
import shutil
import signal
import sys
import threading
import time
import webbrowser
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any

from adsum.agent import Agent
from adsum.cli.display import safe
from adsum.cli.loading import Kinds, agents_in, installed, needs_settings
from adsum.cli.remote import find_token
from adsum.cli.up import Options
from adsum.kernel.node import GRACE
from adsum.runtime import Platform
from adsum.storage.folder import locked
from adsum.web.folder import data_folder
from adsum.web.logs import JsonFormatter
from adsum.web.server import Server

log = logging.getLogger("adsum")

_SAME_PRESS = 0.5
"""Seconds in which a second SIGINT is the first one, passed on by a parent process."""


class _SafeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return safe(super().format(record))


@dataclass
class _Agents:
    started: Kinds
    available: list[type[Agent[Any]]]

    async def launch(self, platform: Platform) -> list[str]:
        for kind in self.available:
            platform.node.install(kind)
        ready = {name: kind for name, kind in self.started.items() if not needs_settings(kind)}
        for name in self.started.keys() - ready.keys():
            log.info("%s needs settings: start one with `adsum spawn %s KEY=VALUE`", name, name)
        notes = dict.fromkeys(await platform.launch(ready), " (elsewhere)")
        notes |= {name: " (failed)" for name, cell in platform.node.cells.items() if cell.failed}
        return [name + notes.get(name, "") for name in ready]


def run(options: Options, *, demo: bool = False) -> None:
    handler = logging.StreamHandler()
    plain = _SafeFormatter("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S")
    handler.setFormatter(JsonFormatter() if options.log_json else plain)
    logging.basicConfig(handlers=[handler])
    log.setLevel(logging.INFO)
    points = entry_points()
    bundled = installed(points.select(group="adsum.agents")) if options.bundled else {}
    idle = installed(points.select(group="adsum.classes"))
    own = agents_in(options.files or ())
    agents = _Agents(
        started=own if options.join else bundled | own,
        available=[*idle.values(), *bundled.values(), *own.values()],
    )
    _collect_rarely()
    with (
        asyncio.Runner(loop_factory=_loop_factory()) as runner,
        contextlib.suppress(asyncio.CancelledError),
    ):
        runner.run(_join(options, agents) if options.join else _serve(options, agents, demo))


def _collect_rarely() -> None:
    """Python's usual pace spends a third of the time on walking through thousands of agents."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    gc.enable()


def _loop_factory() -> Callable[[], asyncio.AbstractEventLoop]:
    try:
        from uvloop import new_event_loop
    except ImportError:
        return asyncio.new_event_loop
    return new_event_loop


def _stop_on_signals() -> None:
    """The first signal cancels this task. Ctrl+C again, or twice the grace, ends the process."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task is not None
    first: float | None = None

    def give_up() -> None:
        log.error("stopped by force: an agent is blocking the process")
        os._exit(1)

    def stop(number: int, frame: object) -> None:
        nonlocal first
        if first is None:
            first = time.monotonic()
            watchdog = threading.Timer(2 * GRACE, give_up)
            watchdog.daemon = True
            watchdog.start()
            if not loop.is_closed():
                loop.call_soon_threadsafe(task.cancel)
        elif number == signal.SIGINT and time.monotonic() > first + _SAME_PRESS:
            os._exit(130)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)


async def _join(options: Options, agents: _Agents) -> None:
    _stop_on_signals()
    assert options.node is not None
    folder = data_folder(options.node)
    async with Platform(
        node=options.node, join=options.join, token=find_token(), data=folder
    ) as leaf:
        names = ", ".join(await agents.launch(leaf)) or "no agents yet"
        print(f"Ready: node {options.node} of {options.join} with {names}", flush=True)
        await asyncio.Event().wait()


async def _serve(options: Options, agents: _Agents, demo: bool) -> None:
    _stop_on_signals()
    folder = data_folder()
    async with contextlib.AsyncExitStack() as stack:
        if demo:  # it needs the folder only for its address and token
            stack.enter_context(locked(folder, "the demo"))
        platform = await stack.enter_async_context(
            Platform(
                options.name,
                node=options.node or "main",
                nats=options.nats,
                data=None if demo else folder,
            )
        )
        server = Server(
            platform,
            host=options.host,
            port=options.port,
            data=folder,
            token=options.token_file.read_text("utf-8-sig").strip() if options.token_file else None,
            certificate=options.tls_cert,
            key=options.tls_key,
            behind_proxy=options.behind_proxy,
            names=options.allow_host or (),
        )
        async with _gateways(platform, options) as gateways:  # before stored mail is sent again
            names = ", ".join(["ams", "df", *await agents.launch(platform)])
        await platform.use(server)
        lines = [f"Ready: {options.name} at {', '.join([server.url, *gateways])} with {names}"]
        lines += [f"Dashboard: {server.link}"] if server.link else []
        print(*lines, _next_steps(), sep="\n", flush=True)
        if demo:
            await _start_demos(platform)
            if server.link:
                threading.Thread(target=webbrowser.open, args=[server.link], daemon=True).start()
        await asyncio.Event().wait()


@contextlib.asynccontextmanager
async def _gateways(platform: Platform, options: Options) -> AsyncIterator[list[str]]:
    """Start those that are asked for, and say where each is. Start the agents in the block."""
    opened, xmpp = [], None
    if options.fipa_http is not None:
        from adsum.transport.fipa_http import FipaHttp

        fipa = FipaHttp(
            platform,
            options.fipa_http,
            host=options.host,
            peers=options.fipa_peer or (),
            federate=options.federate or (),
            addresses=options.fipa_address or (),
            certificate=options.tls_cert,
            key=options.tls_key,
            ca=options.fipa_ca,
            behind_proxy=options.behind_proxy,
        )
        opened.append(f"FIPA at {(await platform.use(fipa)).url}")
    if options.xmpp is not None:
        from adsum.transport.xmpp import Xmpp
        from adsum.transport.xmpp.stanzas import MAX_STANZA

        file = options.xmpp_secret_file
        xmpp = Xmpp(
            platform,
            options.xmpp,
            file.read_text("utf-8-sig").strip() if file else os.getenv("ADSUM_XMPP_SECRET", ""),
            server=options.xmpp_server,
            domains=options.xmpp_domain or (),
            ca=options.xmpp_ca,
            max_size=options.xmpp_max_size or MAX_STANZA,
            behind_proxy=options.behind_proxy,
            hidden=True,
        )
        opened.append(f"XMPP as {(await platform.use(xmpp)).addresses.own}")
    yield opened
    if xmpp is not None:
        xmpp.appear()


async def _start_demos(platform: Platform) -> None:
    for point in entry_points(group="adsum.demos"):
        try:
            advice = await point.load()(platform)
        except Exception as error:
            log.warning("the demo %s could not start: %s", point.name, error)
        else:
            log.info("the demo %s has started%s", point.name, f". {advice}" if advice else "")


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
    lines += [f"  {command} {rest}" for rest in ("ps", "describe AGENT", "console")]
    return "\n".join(lines)


def _nearby(path: str) -> str:
    relative = os.path.relpath(path)
    return path if relative.startswith("..") or os.sep not in relative else relative

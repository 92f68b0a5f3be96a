"""Times one job through each interface that users call."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from adsum import AID, Action, Agent, Message, Platform
from adsum.acl import string
from adsum.acl.content import to_json, write_content
from adsum.acl.errors import MAX_SIZE
from benchmarks.common import best, best_async, duration, header, row

ADSUM = str(Path(sys.executable).with_name("adsum"))
TIMEOUT = 300


@dataclass(frozen=True)
class Call:
    """One job on one input. Asking `action` again must repeat the work."""

    job: str
    input: str
    agent: str
    action: Action[Any]
    function: Callable[[], object] | None = None
    """The same job in plain Python."""
    command: Sequence[object] = ()
    """The words after `adsum` that do it without a platform."""
    before: Sequence[Action[Any]] = ()
    """Asked of the agent once, untimed."""


@dataclass(frozen=True)
class Running:
    """A platform in a process of its own."""

    folder: Path

    @property
    def url(self) -> str:
        return (self.folder / "address").read_text().strip()

    @property
    def token(self) -> str:
        return (self.folder / "token").read_text().strip()

    def run(self, *words: object) -> bytes:
        """The output of an `adsum` command."""
        environment = os.environ | {"ADSUM_DATA": str(self.folder)}
        done = subprocess.run([ADSUM, *map(str, words)], capture_output=True, env=environment)
        if done.returncode:
            raise RuntimeError(f"adsum {words[0]}: {done.stderr.decode()}")
        return done.stdout

    def post(self, path: str, body: bytes) -> bytes:
        headers = {"Authorization": f"Bearer {self.token}"}
        request = urllib.request.Request(f"{self.url}/api/{path}?timeout={TIMEOUT}", body, headers)
        with urllib.request.urlopen(request) as reply:
            return bytes(reply.read())

    def asking(self, agent: str, action: Action[Any]) -> Callable[[], Any]:
        """A function that asks over HTTP."""
        body = to_json(action)
        path = f"agents/{agent}/{json.loads(body)['@type']}"
        return lambda: json.loads(self.post(path, body))

    @contextmanager
    def page(self, view: str = "") -> Iterator[Page]:
        """Chromium, signed in to the dashboard, at a view such as `sniffer`."""
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        with sync_playwright() as playwright:
            chromium = shutil.which("chromium")
            page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
            page.set_default_timeout(TIMEOUT * 1000)
            page.goto(f"{self.url}/sign-in")
            page.locator("input").first.fill(self.token)
            with page.expect_navigation():
                page.keyboard.press("Enter")
            page.goto(f"{self.url}/#/{view}")
            yield page


@contextmanager
def running(*words: object) -> Iterator[Running]:
    """`adsum up` on a new folder, with any further files and flags."""
    with tempfile.TemporaryDirectory() as folder:
        command = [ADSUM, "up", "--port", "0", *map(str, words)]
        environment = os.environ | {"ADSUM_DATA": folder}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as up:
            try:
                next(line for line in up.stdout or () if line.startswith("Ready"))
                yield Running(Path(folder))
            finally:
                up.terminate()


def _in_sl(up: Running, call: Call) -> float | None:
    """The time of a raw ACL request, if it fits in one message."""
    if len(to_json(call.action)) > MAX_SIZE:
        return None
    content = write_content(call.action, "fipa-sl", act="request", actor=call.agent)
    message = Message("request", receiver=AID.of(call.agent), content=content, language="fipa-sl")
    if len(body := string.encode(message).encode()) > MAX_SIZE:
        return None

    def send() -> None:
        last = json.loads(up.post("send", body).splitlines()[-1])
        if last["act"] != "inform":
            raise RuntimeError(f"{call.job} in SL: {str(last)[:500]}")

    return best(send)


def _ask_words(call: Call, scratch: Path) -> Iterator[str]:
    """The words of `adsum ask`, with each field that was given in a file."""
    content = json.loads(to_json(call.action))
    yield from ("ask", "--json", f"--timeout={TIMEOUT}", call.agent, content["@type"])
    for field in call.action.model_fields_set:
        key, value = field.replace("_", "-"), getattr(call.action, field)
        if not isinstance(value, bytes):
            given = content[key]
            value = (given if isinstance(given, str) else json.dumps(given)).encode()
        (scratch / key).write_bytes(value)
        yield f"{key}=@{scratch / key}"


async def time_calls(agents: Mapping[str, type[Agent[Any]]], calls: Iterable[Call]) -> None:
    """Print a row for each call. `agents` are bundled ones, by their names under `adsum up`."""
    header("Job", "Input", "Function", "`ask`", "ACL", "HTTP", "`adsum ask`", "Command", text=2)
    with running() as up, tempfile.TemporaryDirectory() as scratch:
        async with Platform() as platform:
            for name, kind in agents.items():
                await platform.spawn(kind, name)
            ask = partial(platform.ask, timeout=TIMEOUT)
            for call in calls:
                for action in call.before:
                    await ask(call.agent, action)
                    up.asking(call.agent, action)()
                times = (
                    best(call.function) if call.function else None,
                    await best_async(partial(ask, call.agent, call.action)),
                    _in_sl(up, call),
                    best(up.asking(call.agent, call.action)),
                    best(partial(up.run, *_ask_words(call, Path(scratch))), 2),
                    best(partial(up.run, *call.command), 2) if call.command else None,
                )
                row(call.job, call.input, *map(duration, times))

"""Chromium for tests of pages. One browser serves the whole run.

An area's conftest.py has `from tests.browser import visit as visit`. Then, in a plain `def`:

    page = visit(running, "page/mining")
    expect(page.get_by_role("heading", name="Mining")).to_be_visible()
"""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 60
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}

_FLAGS = (
    "--headless",
    "--remote-debugging-port=0",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--disable-extensions",
    "--disable-dev-shm-usage",
    "--disable-component-update",
    "--disable-background-networking",
    "--no-first-run",
    "--no-startup-window",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)

expect.set_options(timeout=PATIENCE * 1000)


@functools.cache
def chromium():
    """The address of a browser that lives until this process ends.

    Playwright's own would need its event loop to stay, and no async test can run beside that.
    """
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium on PATH")
    profile = tempfile.mkdtemp(prefix="adsum-chromium-")
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    command = [program, *_FLAGS, *sandbox, f"--user-data-dir={profile}"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    atexit.register(shutil.rmtree, profile, ignore_errors=True)
    atexit.register(process.wait)
    atexit.register(process.terminate)
    note, deadline = Path(profile, "DevToolsActivePort"), time.monotonic() + PATIENCE
    while not (note.exists() and "\n" in note.read_text()):
        assert process.poll() is None and time.monotonic() < deadline, "chromium did not start"
        time.sleep(0.05)
    return f"http://127.0.0.1:{note.read_text().split()[0]}"


class Visits:
    """Opens pages, each in a browser profile of its own. `problems` are their script errors."""

    def __init__(self, browser):
        self.problems = []
        self._browser = browser
        self._contexts = []

    def blank(self, *, phone=False, **options):
        """A page that is not signed in. `options` are those of Playwright's `new_context`."""
        defaults = {"locale": "en-GB", **(PHONE if phone else DESKTOP)}
        context = self._browser.new_context(**defaults | options)
        context.set_default_timeout(PATIENCE * 1000)
        self._contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: self.problems.append(error.stack or error.message))
        page.on("console", self._logged)
        return page

    def __call__(self, platform, view="", *, token=None, **options):
        """A `Running` platform's view, signed in with `token` or else as the operator."""
        page = self.blank(**options)
        page.goto(f"{platform.url}/sign-in#{urlencode({'key': token or platform.token})}")
        page.wait_for_selector("header.side")
        if view:
            page.goto(f"{platform.url}/#/{view}")
        return page

    def _logged(self, message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.problems.append(message.text)

    def close(self):
        for context in self._contexts:
            context.close()


@pytest.fixture
def visit():
    """Opens pages. The test fails if one of them throws, or breaks the security policy."""
    address = chromium()
    with sync_playwright() as playwright:
        visits = Visits(playwright.chromium.connect_over_cdp(address))
        yield visits
        visits.close()
    assert visits.problems == []


def participant(platform, name):
    """A new token for a participant."""
    status, issued = platform.post("/api/tokens", {"name": name})
    assert status == 200, issued
    return issued["token"]

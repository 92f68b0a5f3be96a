"""A real `adsum up` on a free loopback port, and commands run against it.

with Running(tmp_path, "examples/greeter.py") as platform:
    assert platform.json("ask", "greeter", "greet", "name=Ada")["text"] == "Hello, Ada"
"""

import http.client
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit

ADSUM = (sys.executable, "-m", "adsum.cli")
PATIENCE = 120


def environment(folder, **more):
    """This process's environment, with `folder` as the only platform in sight."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("ADSUM_")}
    return kept | {"ADSUM_DATA": str(folder)} | {key: str(value) for key, value in more.items()}


def adsum(*arguments, env, check=True, **options):
    """Run one command to its end. Unless `check` is false, it must succeed."""
    command = [*ADSUM, *map(str, arguments)]
    done = subprocess.run(
        command, env=env, capture_output=True, text=True, timeout=PATIENCE, **options
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


class Running:
    """`adsum up --port 0 ARGUMENTS`, with its data in `folder`. `start` may follow `stop`."""

    def __init__(self, folder, *arguments, env=None, cwd=None, command="up"):
        self.folder = Path(folder)
        self.arguments = [command, "--port", "0", *map(str, arguments)]
        self.env = environment(folder, **(env or {}))
        self.cwd = cwd
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        """Returns once the platform has printed `Ready`."""
        self.process = subprocess.Popen(
            [*ADSUM, *self.arguments],
            env=self.env,
            cwd=self.cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._lines, self._ended, self._news = [], False, threading.Condition()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        try:
            self.ready = self.wait_for("Ready")
        except BaseException:
            self.kill()
            raise
        return self

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                with self._news:
                    self._lines.append(line)
                    self._news.notify_all()
        with self._news:
            self._ended = True
            self._news.notify_all()

    def wait_for(self, text):
        """The first line of the platform's output that has `text`, once it is printed."""
        with self._news:
            self._news.wait_for(lambda: text in self.output or self._ended, PATIENCE)
        assert text in self.output, f"{text!r} was not printed:\n{self.output}"
        return next(line for line in self._lines if text in line).rstrip()

    def stop(self, how=signal.SIGTERM):
        """Send a signal, and return the exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join(PATIENCE)

    def kill(self):
        self.stop(signal.SIGKILL)

    @property
    def output(self):
        """All that the platform has printed, on either stream."""
        return "".join(self._lines)

    @property
    def url(self):
        return (self.folder / "address").read_text().strip()

    @property
    def token(self):
        return (self.folder / "token").read_text().strip()

    def run(self, *arguments, check=True, env=None, **options):
        """Run a command against this platform."""
        return adsum(*arguments, env=self.env | (env or {}), check=check, **options)

    def json(self, *arguments, **options):
        """What a command prints with `--json`."""
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def post(self, path, body=None, *, token=None):
        """The status and the JSON of an HTTP request. Much quicker than a command."""
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=PATIENCE)
        try:
            headers = {"Authorization": f"Bearer {token or self.token}"}
            connection.request("POST", path, json.dumps(body or {}), headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read())
        finally:
            connection.close()

    def ask(self, agent, action, fields=None, *, token=None):
        """The result of an ask over HTTP, which must succeed."""
        status, result = self.post(f"/api/agents/{agent}/{action}", fields, token=token)
        assert status == 200, result
        return result

"""Runs the `adsum` commands at the top of the README against `adsum up`, and then the demo."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def running(command: str, *awaited: str) -> Iterator[None]:
    arguments = ["adsum", command, "--port", "0"]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as platform:
        try:
            assert platform.stdout is not None
            for text in awaited:
                for line in platform.stdout:
                    assert "WARNING" not in line and "ERROR" not in line, line
                    if text in line:
                        break
                else:
                    raise SystemExit(f"adsum {command} ended before it printed {text!r}")
            yield
        finally:
            platform.terminate()
    assert platform.returncode == 0


screen = Path("README.md").read_text().split("\n## ")[0]
commands = re.findall(r"^adsum (?:ask|ps|send) .*", screen, re.MULTILINE)
assert commands
with running("up", "Ready"):
    for line in commands:
        subprocess.run(line, shell=True, check=True)
with running("demo", *["has started"] * 4):
    agents = subprocess.run(["adsum", "ps"], check=True, capture_output=True, text=True).stdout
    assert "shop-north" in agents and "phone-1" in agents, agents
print("The wheel runs the README's first screen and the demo.")

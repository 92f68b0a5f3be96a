import json

import pytest
from typer.testing import CliRunner

from adsum_agents.mining.cli import app


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file into the working folder, which is a fresh one."""
    monkeypatch.chdir(tmp_path)
    return lambda name, text: (tmp_path / name).write_text(text, encoding="utf-8")


@pytest.fixture
def run():
    """Run `adsum mine`, and give what it printed."""

    def run(line, *more):
        result = CliRunner().invoke(app, [*line.split(), *map(str, more)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture
def mine(run):
    """Run `adsum mine`, and give its rows."""
    return lambda *words: list(map(json.loads, run(*words, "--format", "jsonl").splitlines()))

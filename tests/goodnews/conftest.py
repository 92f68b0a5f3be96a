import pytest
from typer.testing import CliRunner

from adsum_agents.goodnews.cli import app
from tests.browser import visit as visit


@pytest.fixture
def news(tmp_path, monkeypatch):
    """Runs `adsum news` in an empty folder and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **options):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False, **options)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run

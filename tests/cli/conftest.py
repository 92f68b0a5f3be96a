from pathlib import Path

import pytest

from tests.running import Running

AGENTS = Path(__file__).with_name("agents.py")
GREETER = Path(__file__).parents[2] / "examples" / "greeter.py"


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    """One platform for the tests that leave it as they found it."""
    with Running(tmp_path_factory.mktemp("data"), "--no-bundled", AGENTS, GREETER) as platform:
        yield platform
    assert platform.process.returncode == 0, platform.output


@pytest.fixture
def adsum(running, monkeypatch, capsys):
    """Runs a command in this process, which is far quicker. Gives status, output and errors."""
    from adsum.cli import main

    for name in ("ADSUM_URL", "ADSUM_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ADSUM_DATA", str(running.folder))

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["adsum", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        code = ended.value.code
        return (1, out, err + code) if isinstance(code, str) else (code or 0, out, err)

    return run

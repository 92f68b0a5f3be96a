"""The commands as real processes, against a real `adsum up`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

from tests.running import Running

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    for name in ("ADSUM_DATA", "ADSUM_URL", "ADSUM_TOKEN"):
        monkeypatch.delenv(name, raising=False)


def platform_up():
    return Running(Path(".adsum").resolve())


def shell(line):
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert done.returncode == 0, f"{line}\n{done.stderr}"
    return done.stdout


def test_the_groceries_through_the_platform(data):
    line = f"adsum ask miner mine-itemsets baskets=@{data}/mining/groceries.csv min-support=0.01"
    with platform_up():
        printed, found = shell(line), json.loads(shell(f"{line} --json"))["itemsets"]
    assert re.search(r"items .*\n +whole milk +2513 ", printed)
    assert (len(found), found[0]["items"], found[0]["count"]) == (333, ["whole milk"], 2513)


def test_the_manuals_commands_run_and_sites_survive_a_kill():
    page = (ROOT / "docs" / "mining.md").read_text(encoding="utf-8")
    lines = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL)).splitlines()
    with platform_up() as up:
        printed = [shell(line) for line in lines]
        up.kill()
    assert "bread, butter, jam" in printed[0]
    assert re.search(r"bread +91 ", printed[-1])
    with platform_up():
        assert shell(lines[-1]) == printed[-1]


def test_a_long_run_shows_progress_and_stops_on_ctrl_c():
    # Any 30 of the 60 items are a maximal itemset, so this search would outlast the test.
    lines = [" ".join(str(item) for item in range(60) if item != gap) for gap in range(60)]
    Path("hard.dat").write_text("\n".join(lines))
    command = "adsum mine itemsets hard.dat --min-count 30 --maximal"
    with pexpect.spawn(command, timeout=200) as child:
        child.expect("Ctrl\\+C stops")
        child.sendintr()
        assert b"Traceback" not in child.read()
    assert child.exitstatus == 130

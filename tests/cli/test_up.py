import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import entry_points

import pytest
import trustme

from adsum.cli.loading import agents_in, installed
from tests.cli.conftest import AGENTS, GREETER
from tests.running import Running, adsum, environment

CROWD = """
import asyncio
from adsum import Action, Agent, on

class Doze(Action[None]):
    pass

class _Member(Agent):
    @on.request
    async def doze(self, action: Doze) -> None:
        print("asleep", flush=True)
        await asyncio.sleep(3600)

    @on.stop
    async def goodbye(self) -> None:
        print("stopped", self.name, flush=True)

class Crowd(Agent):
    @on.start
    async def gather(self) -> None:
        for number in range(50):
            await self.spawn(_Member, f"member-{number}")
"""


def refusal(folder, *arguments):
    """The one line with which `adsum up` gives up."""
    done = adsum("up", "--no-bundled", *arguments, env=environment(folder), check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    return done.stderr


def test_it_says_what_to_type_and_keeps_its_token_private(running):
    assert running.url in running.ready and "tally-keeper" in running.ready
    running.wait_for(" console")
    assert sum(line.startswith("Ready") for line in running.output.splitlines()) == 1
    assert stat.S_IMODE((running.folder / "token").stat().st_mode) == 0o600


def test_a_taken_port_is_named_with_its_flag(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is taken; choose another with --port" in refusal(
            tmp_path, "--port", port
        )


def test_a_second_platform_on_a_folder_names_the_first(running):
    url, token = running.url, running.token
    assert f"process {running.process.pid}" in refusal(running.folder)
    assert (running.url, running.token) == (url, token)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_runs_every_stop_hook_once(tmp_path, how):
    (tmp_path / "crowd.py").write_text(CROWD)
    with (
        ThreadPoolExecutor() as pool,
        Running(tmp_path, "--no-bundled", tmp_path / "crowd.py") as platform,
    ):
        dozing = pool.submit(platform.post, "/api/agents/member-7/doze")
        platform.wait_for("asleep")
        assert platform.stop(how) == 0
    stopped = [line for line in platform.output.splitlines() if line.startswith("stopped")]
    assert sorted(stopped) == sorted(f"stopped member-{number}" for number in range(50))
    assert "Traceback" not in platform.output and not (tmp_path / "address").exists()
    assert dozing.result()[0] == 502


def test_listening_beyond_loopback_needs_tls(tmp_path):
    assert "--behind-proxy" in refusal(tmp_path, "--host", "0.0.0.0", "--port", "0")


def test_tls_is_verified_by_every_client(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    own = authority.issue_cert("localhost")
    own.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    own.private_key_pem.write_to_path(tmp_path / "key.pem")
    env = {"ADSUM_TLS_CERT": tmp_path / "cert.pem", "ADSUM_TLS_KEY": tmp_path / "key.pem"}
    with Running(tmp_path / "data", "--no-bundled", GREETER, env=env) as platform:
        assert platform.url.startswith("https://")
        assert "Hello, Ada" in platform.run("console", input="greeter greet name=Ada").stdout
        named = {"ADSUM_URL": platform.url.replace("127.0.0.1", "localhost")}
        trusting = {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}
        assert platform.json("ps", env=named | trusting)
        for wrong in (named, {"ADSUM_URL": platform.url} | trusting):
            assert "not trusted" in platform.run("ps", env=wrong, check=False).stderr
        assert "certificate" in platform.run("console", env=named, input="", check=False).stderr


def test_a_folder_of_files_that_import_each_other(tmp_path):
    (tmp_path / "b_words.py").write_text(GREETER.read_text())
    (tmp_path / "queue.py").write_text("from b_words import Greeter\nclass LoudMouth(Greeter): ...")
    (tmp_path / "a.py").write_text("import b_words, queue\nqueue.Queue()")
    (tmp_path / "test_words.py").write_text("raise SystemExit")
    with Running(tmp_path / "data", "--no-bundled", tmp_path) as platform:
        assert platform.ready.endswith("with ams, df, greeter, loud-mouth")
        assert platform.ask("loud-mouth", "greet", {"name": "Ada"})["text"] == "Hello, Ada"


def test_a_file_that_fails_is_named_with_its_line(tmp_path):
    (tmp_path / "broken.py").write_text("\n\nmissing")
    assert "broken.py, line 3: NameError" in refusal(tmp_path, tmp_path / "broken.py")


def test_backup_restore_and_a_kill(tmp_path):
    platform = Running(tmp_path / "data", "--no-bundled", AGENTS)
    with platform:
        assert platform.ask("tally-keeper", "add") == 1
        platform.run("backup", tmp_path / "copy")
        assert platform.ask("tally-keeper", "add") == 2
        assert "in use" in platform.run("restore", tmp_path / "copy", check=False).stderr
        platform.kill()
    assert "no platform is running" in platform.run("ps", check=False).stderr
    with platform:
        assert platform.ask("tally-keeper", "total") == 2
    platform.run("restore", tmp_path / "copy")
    with platform:
        assert platform.ask("tally-keeper", "total") == 1


def test_entry_points_that_fail_are_only_warnings(tmp_path, monkeypatch, caplog):
    info = tmp_path / "extra-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[extra.agents]\nbench = tests.cli.agents:Lab\nlost = nowhere:Agent\nodd = os:sep\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert list(installed(entry_points(group="extra.agents"))) == ["bench"]
    assert "lost cannot be loaded" in caplog.text and "os:sep is not an Agent" in caplog.text


def test_a_leaf_starts_beside_its_hub_until_its_token_is_revoked(tmp_path):
    with Running(tmp_path, "--no-bundled", AGENTS) as hub:
        joining = ("--node", "laptop", "--join", hub.url, "--no-bundled")
        with Running(tmp_path, *joining, GREETER) as leaf:
            assert leaf.ready == f"Ready: node laptop of {hub.url} with greeter"
            assert hub.json("ask", "greeter", "greet", "name=Ada")["text"] == "Hello, Ada"
        with Running(tmp_path, "--node", "desk", *joining[2:], GREETER) as second:
            assert second.ready.endswith("with greeter (elsewhere)")
        token = hub.post("/api/tokens", {"name": "ada"})[1]["token"]
        as_ada = {"ADSUM_TOKEN": token}
        stranger = hub.run("up", *joining, env=as_ada, check=False)
        assert "this token is for the node 'ada'" in stranger.stderr
        with Running(tmp_path, "--node", "ada", *joining[2:], env=as_ada) as leaf:
            hub.run("token", "revoke", "ada")
            leaf.wait_for("no link to the hub")
            assert [one["name"] for one in hub.json("nodes")] == ["main", "laptop", "desk"]


def test_the_demo_starts_each_entry_point_and_stores_no_agent(tmp_path):
    info = tmp_path / "extra-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[adsum.demos]\nbad = nowhere:start\nok = show:start\n")
    (tmp_path / "show.py").write_text(
        "async def start(platform):\n    await platform.ams.spawn('tally-keeper', 'star')"
        "\n    return 'Try: adsum ask star add'"
    )
    env = {"PYTHONPATH": tmp_path, "BROWSER": "true"}
    with Running(tmp_path / "data", "--no-bundled", AGENTS, env=env, command="demo") as demo:
        demo.wait_for("the demo bad could not start")
        demo.wait_for("the demo ok has started. Try: adsum ask star add")
        assert demo.ask("star", "add") == 1
    assert not list((tmp_path / "data").glob("*.db"))


def test_a_handler_without_an_annotation_is_a_plain_error(tmp_path):
    source = "from adsum import *\nclass A(Agent):\n @on.request\n async def hi(self, action): pass"
    (tmp_path / "unannotated.py").write_text(source)
    with pytest.raises(ValueError, match=r"unannotated\.py: A\.hi: annotate `action`"):
        agents_in([tmp_path / "unannotated.py"])

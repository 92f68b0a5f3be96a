"""No Docker engine is needed: each service's own command runs here as a local process.

Its volumes become temporary folders, and its addresses become free ports on loopback.
"""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from adsum import Action
from tests.nodes.nats import free_ports
from tests.running import adsum

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def services():
    for program in ("docker-compose", "nats-server", "prosody", "openssl"):
        if shutil.which(program) is None:
            pytest.skip(f"{program} is not installed")
    command = ["docker-compose", "--profile", "*", "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=ROOT))["services"]


class Local:
    def __init__(self, services, folder, stack):
        self.services, self.folder, self.stack = services, folder, stack
        known = ("4222", "8222", "8470", "8471", "5222", "5347")
        self.ports = dict(zip(known, map(str, free_ports(len(known))), strict=True))
        self.processes = {}

    def here(self, name, text):
        """What a path or an address in a service's container is on this machine."""
        places = {"/deploy": self.folder / name / "deploy"}
        for volume in self.services[name]["volumes"]:
            source = Path(volume["source"])
            if volume["type"] == "volume":
                source = self.folder / "volumes" / source
                source.mkdir(parents=True, exist_ok=True)
            places.setdefault(volume["target"], source)
        text = text.replace("$$", "$").replace("0.0.0.0", "127.0.0.1")
        text = text.replace("@nats:", "@127.0.0.1:").replace("prosody:", "127.0.0.1:")
        text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: self.ports[port[0]], text)
        return re.sub(rf"(?<![\w/])({'|'.join(places)})\b", lambda at: str(places[at[0]]), text)

    def environment(self, name):
        own = self.services[name].get("environment", {})
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        inherited = {key: value for key, value in os.environ.items() if "ADSUM" not in key}
        return inherited | {"PATH": path} | {k: self.here(name, v) for k, v in own.items()}

    def start(self, name, until=None):
        deploy = shutil.copytree(ROOT / "deploy", self.folder / name / "deploy", dirs_exist_ok=True)
        config = self.here(name, (deploy / "nats.conf").read_text())
        if "v2.9." in subprocess.check_output(["nats-server", "-v"], text=True):
            config = config.replace("sync_interval: always", "")  # 2.10 brought it
        (deploy / "nats.conf").write_text(config)
        config = self.here(name, (deploy / "prosody.cfg.lua").read_text())
        (deploy / "prosody.cfg.lua").write_text(f"run_as_root = true\n{config}")
        process = subprocess.Popen(
            [self.here(name, part) for part in self.services[name]["command"]],
            env=self.environment(name),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.processes[name] = self.stack.enter_context(process)
        self.stack.callback(process.kill)
        output = ""
        for line in process.stdout:
            output += line
            if until and until in line:
                check = self.here(name, self.services[name]["healthcheck"]["test"][1])
                subprocess.run(check, shell=True, env=self.environment(name), check=True)
                return
        assert not until, output
        assert process.wait() == 0, output

    def add_account(self, user, password):
        config = self.here("prosody", "/deploy/prosody.cfg.lua")
        command = ["prosodyctl", "--config", config, "--root", "register", user, "localhost"]
        subprocess.run([*command, password], check=True, capture_output=True)

    def adsum(self, name, *arguments, **options):
        return adsum(*arguments, env=self.environment(name), **options).stdout


class Add(Action[int]):
    pass


async def add_over_xmpp(port):
    from tests.xmpp.peers import Typed

    agent = Typed("ada@localhost", "password", port=int(port))
    await agent.start(auto_register=False)
    try:
        return [await agent.ask(name, Add()) for name in ("counter", "far")]
    finally:
        await agent.stop()


def test_ports_are_published_on_loopback_only_and_the_image_is_not_root(services):
    published = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in published} == {"127.0.0.1"}
    assert "\nUSER adsum\n" in (ROOT / "Dockerfile").read_text()


def test_the_services_make_one_platform_that_outlives_a_node(services, tmp_path):
    with ExitStack() as stack:
        local = Local(services, tmp_path, stack)
        local.start("secrets")
        token = (tmp_path / "volumes/secrets/token").read_text()
        local.start("secrets")
        assert (tmp_path / "volumes/secrets/token").read_text() == token
        local.start("nats", until="Server is ready")
        local.start("prosody", until="Activated service 'component'")
        for node in ("node-a", "node-b"):
            local.start(node, until="Ready")
        assert json.loads(local.adsum("node-b", "ask", "counter", "add", "--json")) == 1
        local.add_account("ada", "password")
        local.adsum("node-b", "spawn", "counter", "--name", "far", "--node", "b")
        assert asyncio.run(add_over_xmpp(local.ports["5222"])) == [2, 1]
        for to, cause in [("bo@localhost", "service-unavailable"), ("bo@other", "no way to reach")]:
            asked = adsum(
                "send",
                f"(request :receiver (set {to}))",
                env=local.environment("node-b"),
                check=False,
            )
            assert cause in asked.stdout + asked.stderr
        local.processes["node-a"].terminate()
        assert local.processes["node-a"].wait() == 0
        said = local.adsum("node-b", "console", input="request counter add amount=7654319\n")
        assert "7654321" in said

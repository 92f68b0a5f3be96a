"""A throwaway Prosody for the domain `localhost`, on loopback. The tests use it too."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import trustme

from benchmarks.messaging.measure import running, wait_for_port

COMPONENT = "agents.localhost"
SECRET = "a secret"

# Tuned for speed: no rate limit, no Nagle delay, no password hashing.
_CONFIG = """
run_as_root = true
data_path = "{home}"
certificates = "{home}"
log = {{ warn = "{home}/log" }}
interfaces = {{ "127.0.0.1" }}
component_interfaces = {{ "127.0.0.1" }}
c2s_ports = {{ {port} }}
component_ports = {{ {component_port} }}
modules_enabled = {{ "roster", "saslauth", "tls", "disco", "ping", "register", {modules} }}
modules_disabled = {{ "s2s", {without} }}
allow_registration = true
authentication = "internal_plain"
disable_sasl_mechanisms = {{ "DIGEST-MD5", "SCRAM-SHA-1", "SCRAM-SHA-1-PLUS", "SCRAM-SHA-256",
    "SCRAM-SHA-256-PLUS" }}
storage = "memory"
network_settings = {{ nagle = false }}
ssl = {{ key = "{home}/tls.pem", certificate = "{home}/tls.pem" }}
VirtualHost "localhost"
Component "{component}"
    component_secret = "{secret}"
Component "other-{component}"
    component_secret = "{secret}"
"""


@contextmanager
def prosody(
    port: int, component_port: int | None = None, *, add: str = "", without: str = ""
) -> Iterator[Path]:
    """Gives the file of the authority that signed the server's certificate.

    `add` and `without` each name a module.
    """
    with tempfile.TemporaryDirectory() as scratch:
        home, authority = Path(scratch), trustme.CA()
        authority.cert_pem.write_to_path(home / "ca.pem")
        certificate = authority.issue_cert("localhost")
        certificate.private_key_and_cert_chain_pem.write_to_path(home / "tls.pem")
        ports = {"port": port, "component_port": component_port or ""}
        modules = {"modules": add and repr(add), "without": without and repr(without)}
        config = _CONFIG.format(home=home, component=COMPONENT, secret=SECRET, **ports, **modules)
        (home / "config.lua").write_text(config)
        command = ("prosody", "-F", "--config", home / "config.lua")
        with running(*command, cwd=home, stdout=subprocess.DEVNULL):
            wait_for_port(port)
            wait_for_port(component_port or port)
            yield home / "ca.pem"

"""What all listeners share: the socket, its TLS, and the rule on going beyond loopback."""

import errno
import ipaddress
import socket
import ssl
from pathlib import Path


def is_loopback(host: str) -> bool:
    """By its spelling alone, since whoever owns a name decides what it resolves to."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def listen(host: str, port: int, *, exposed: bool, option: str = "--port") -> socket.socket:
    """A bound socket, which is on loopback unless `exposed`. `option` is what sets the port."""
    if not 0 <= port < 1 << 16:
        raise ValueError(f"{port} is not a port; give {option} a number up to 65535")
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda one: one[0] != socket.AF_INET)
        if not exposed and not is_loopback(str(address[0])):
            raise ValueError(
                f"listening on {host} needs TLS (--tls-cert and --tls-key), or --behind-proxy"
                " if a proxy in front provides it"
            )
        listener = socket.create_server(address, family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise OSError(f"port {port} is taken; choose another with {option}") from None
        cause = (error.strerror or "").partition(" (while")[0]
        raise OSError(f"cannot listen on {host}:{port} (--host, {option}): {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_tls(certificate: str | Path | None, key: str | Path | None) -> ssl.SSLContext | None:
    if certificate is None:
        if key is not None:
            raise ValueError("a TLS key needs its certificate; give that with --tls-cert")
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise OSError(
            f"{certificate} and {key or 'the key in it'} must be a PEM certificate and its key,"
            f" with no passphrase: {error.strerror}"
        ) from None
    return context

"""The TLS settings of everything that listens."""

import ssl
from pathlib import Path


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

"""Writes each secret that the folder does not yet have: `python make_secrets.py FOLDER`."""

import secrets
import sys
from pathlib import Path

from adsum.storage.folder import write_private

for name in ("token", "nats", "xmpp"):
    path = Path(sys.argv[1], name)
    if not path.exists():
        write_private(path, f"s{secrets.token_hex(32)}\n")  # NATS reads a digit as a number's start

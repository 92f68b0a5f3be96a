"""Bytes captured from JADE 4.6.5, or offered to it. Each file's bytes are its `latin1` text."""

import json
import re
from functools import cache
from pathlib import Path

from adsum.acl import string

_CAPTURED_PORT = re.compile(rb"(?<=127\.0\.0\.1:)277(?:78|90|91)")


@cache
def folder(name):
    lines = (Path(__file__).parent / "corpus" / f"{name}.jsonl").read_text().splitlines()
    return {case["name"]: case for case in map(json.loads, lines)}


def data(case, port):
    """A case's bytes, with every address leading to `port`. The lengths in it stay right."""
    assert 10_000 <= port <= 65_535
    captured = case["latin1"].encode("latin-1").replace(b":27791/acc", b":27791/bad")
    return _CAPTURED_PORT.sub(b"%d" % port, captured)


def message(case, port):
    """The message in a post, or in a file of ACL."""
    return string.decode(re.search(rb"(?ms)^\(.*\)", data(case, port))[0])

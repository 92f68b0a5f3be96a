"""Fuzz one parser with atheris: `python -m tests.acl.fuzz PARSER FOLDER -max_total_time=600`.

FOLDER keeps the inputs that reached new code, and any that failed. Further flags go to libFuzzer.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["adsum"]):
    from tests.acl.fuzz_targets import TARGETS

LONGEST = 1024


def main(parser, folder, *flags):
    check, seeds = TARGETS[parser]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        Path(folder, f"seed-{number}").write_bytes(seed[:LONGEST])
    arguments = [sys.argv[0], folder, f"-max_len={LONGEST}", f"-artifact_prefix={folder}/", *flags]
    atheris.Setup(arguments, check)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])

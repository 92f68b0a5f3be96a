"""A short, seeded run of the fuzzer's checks, which needs no atheris."""

import random

import pytest

from tests.acl.fuzz_targets import TARGETS


def damaged(chance, seeds):
    data = bytearray(chance.choice(seeds))
    for _ in range(chance.randint(1, 3)):
        other = chance.choice(seeds)
        start, source = chance.randint(0, len(data)), chance.randrange(len(other))
        piece = other[source : source + chance.choice([0, 1, 8, 30])]
        data[start : start + chance.choice([0, 1, 8])] = chance.choice([piece, chance.randbytes(1)])
    return bytes(data)


@pytest.mark.parametrize("parser", TARGETS)
def test_only_a_parse_error_comes_out(parser):
    check, load = TARGETS[parser]
    chance, seeds = random.Random(1), [seed for seed in load() if len(seed) < 1024]
    for _ in range(1500):
        check(damaged(chance, seeds))

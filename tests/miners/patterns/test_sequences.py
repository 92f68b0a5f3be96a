import random
from collections import Counter
from datetime import date

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum_miners import ResultTooLarge, Sequences, sequences
from tests.miners.patterns.oracles import check_cancel, read_sequences, subsets

ALGORITHMS = ["prefixspan", "apriori-all", "apriori-some"]
EVENTS = st.lists(st.integers(0, 3), max_size=3) | st.integers(0, 3)
DATABASES = st.lists(st.lists(EVENTS, max_size=4), max_size=6) | st.lists(
    st.lists(st.integers(0, 2), max_size=7), max_size=6
)
# The customers of Agrawal and Srikant's paper.
CUSTOMERS = [
    [30, 90],
    [(10, 20), 30, (40, 60, 70)],
    [(30, 50, 70)],
    [30, (40, 70), 90],
    [90],
]


def within(sequence):
    found = {()}
    for event in sequence:
        parts = subsets(set(event) if isinstance(event, list | tuple) else {event})
        found |= {(*start, part) for start in found for part in parts}
    return found - {()}


def brute_force(database, least, longest=99):
    counts = Counter(pattern for sequence in database for pattern in within(sequence))
    return {p: n for p, n in counts.items() if n >= least and sum(map(len, p)) <= longest}


@pytest.mark.usefixtures("engine")
class TestAgainstBruteForce:
    @pytest.mark.parametrize("algorithm", ALGORITHMS)
    @given(DATABASES, st.integers(1, 3), st.sampled_from([1, 2, 3, 99]))
    def test_all(self, algorithm, database, least, longest):
        found = sequences(database, min_count=least, max_length=longest, algorithm=algorithm)
        wanted = brute_force(database, least, longest)
        assert found.to_dict() == wanted
        assert len(found) == len(wanted)

    @pytest.mark.parametrize("algorithm", ALGORITHMS)
    @given(DATABASES, st.integers(1, 3))
    def test_maximal(self, algorithm, database, least):
        wanted = brute_force(database, least)
        for pattern in sorted(wanted, key=lambda pattern: -sum(map(len, pattern))):
            if pattern in wanted:
                for part in within(pattern) - {pattern}:
                    wanted.pop(part, None)
        found = sequences(database, min_count=least, maximal=True, algorithm=algorithm)
        assert found.to_dict() == wanted

    @given(DATABASES, st.integers(1, 30), st.integers(1, 3))
    def test_top(self, database, top, shortest):
        every = {p: n for p, n in brute_force(database, 1).items() if sum(map(len, p)) >= shortest}
        found = sequences(database, top=top, min_length=shortest)
        assert found.counts.tolist() == sorted(every.values(), reverse=True)[:top]
        assert found.to_dict().items() <= every.items()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
class TestCases:
    def test_an_item_may_match_in_a_later_event(self, algorithm):
        found = sequences([[[4, 5], [1], [4, 5, 6]]], min_count=1, algorithm=algorithm)
        assert found.to_dict()[(4,), (1,), (5, 6)] == 1

    def test_the_papers_example(self, algorithm):
        found = sequences(CUSTOMERS, 0.25, maximal=True, algorithm=algorithm)
        assert found.to_dict() == {((30,), (90,)): 2, ((30,), (40, 70)): 2}

    def test_support_is_exact_and_empty_sequences_count(self, algorithm):
        database = [["a", "b"]] * 7 + [[]] * 18
        assert len(sequences(database, 0.28, algorithm=algorithm)) == 3
        assert len(sequences(database, 0.29, algorithm=algorithm)) == 0

    def test_repeats_and_gaps_in_the_data(self, algorithm):
        database = [[[1, 1, 1], 1], [2, None], [float("nan"), [2, ""]], [3]]
        assert sequences(database, min_count=2, algorithm=algorithm).to_dict() == {((2,),): 2}

    def test_no_hidden_length_limit(self, algorithm):
        found = sequences([["a"] * 50] * 2, 1, algorithm=algorithm)
        assert [len(row.events) for row in found] == list(range(1, 51))

    @pytest.mark.parametrize("support", [0, 1.5])
    def test_bad_support(self, algorithm, support):
        with pytest.raises(ValueError, match="min_support must be above 0 and at most 1"):
            sequences(CUSTOMERS, support, algorithm=algorithm)

    def test_many_different_items(self, algorithm):
        assert not sequences([[i] for i in range(100_000)], min_count=2, algorithm=algorithm)

    def test_spmf_example(self, algorithm, data, expected):
        wanted = expected("contextPrefixSpan.txt", "sequences")["patterns"]
        database = read_sequences(data / "mining" / "contextPrefixSpan.txt")
        found = sequences(database, min_count=2, algorithm=algorithm)
        names = (" -1 ".join(" ".join(map(str, e)) for e in row.events) for row in found)
        assert dict(zip(names, found.counts.tolist(), strict=True)) == wanted


@pytest.mark.parametrize(
    ("name", "algorithm"), [("SIGN.txt", "auto"), *(("BIKE.txt", name) for name in ALGORITHMS)]
)
def test_agreed_answers(data, expected, name, algorithm):
    wanted = expected(name, "seq")
    database = read_sequences(data / "mining" / name)
    found = sequences(database, min_count=wanted["min_count"], algorithm=algorithm)
    assert (len(found), found.counts.sum()) == (wanted["count"], wanted["sum_support"])


def test_algorithms_agree_on_many_events_of_several_items():
    draw = random.Random(1)
    database = [[draw.sample(range(12), draw.randint(1, 4)) for _ in range(8)] for _ in range(400)]
    first, *others = (sequences(database, 0.04, algorithm=name).to_dict() for name in ALGORITHMS)
    assert len(first) > 10_000
    assert others == [first, first]


def test_count_some_counts_fewer_candidates_for_maximal_patterns():
    database = [list("ab" * 6)] * 2
    every, some = (
        sequences(database, 1, maximal=True, max_length=7, algorithm=a) for a in ALGORITHMS[1:]
    )
    assert some.to_dict() == every.to_dict()
    assert any(scan.backward for scan in some.passes)
    assert sum(s.candidates for s in some.passes) < sum(s.candidates for s in every.passes)


@pytest.mark.parametrize("database", [[list(range(40))], [[list(range(40))]]])
def test_a_huge_result_is_refused_but_its_best_are_found(database):
    with pytest.raises(ResultTooLarge, match="top or max_length"):
        sequences(database, min_count=1)
    assert len(sequences(database, top=100)) == 100


def test_cancel():
    draw = random.Random(1)
    database = [draw.choices(range(10), k=150) for _ in range(3000)]
    check_cancel(lambda progress: sequences(database, 0.5, progress=progress))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
class TestFrames:
    @pytest.mark.parametrize(
        "times",
        [
            [10, 9, 10, 1, 2],
            ["10", "9", "10", "1", "2"],
            [date(2024, month, 1) for month in (10, 9, 10, 1, 2)],
            [f"2024-{month:02}-01" for month in (10, 9, 10, 1, 2)],
        ],
    )
    def test_long(self, frame, times):
        table = frame({"who": list("xxxyy"), "when": times, "what": list("cabab")})
        found = sequences(table, min_count=1, sequence="who", time="when", item="what")
        assert found.to_dict() == brute_force([["a", ["b", "c"]], ["a", "b"]], 1)

    def test_rows_in_order(self, frame):
        table = frame({"who": list("xyxy"), "what": ["b", "b", "a", None]})
        found = sequences(table, min_count=1, sequence="who", item="what")
        assert found.to_dict() == brute_force([["b", "a"], ["b"]], 1)

    def test_lists(self, frame):
        database = [[[1, 2], [3]], [[2], [3]]]
        wanted = brute_force(database, 1)
        assert sequences(frame({"visits": database}), min_count=1).to_dict() == wanted
        table = frame({"who": [0, 0, 1, 1], "what": [*database[0], *database[1]]})
        assert sequences(table, min_count=1, sequence="who", item="what").to_dict() == wanted

    def test_unclear_times_are_refused(self, frame):
        table = frame({"who": [1, 1], "when": ["1/2/24", "2/1/24"], "what": ["a", "b"]})
        with pytest.raises(ValueError, match="'when' must hold numbers or dates"):
            sequences(table, 1, sequence="who", time="when", item="what")


def test_results_convert():
    found = sequences(Sequences.of(CUSTOMERS), 0.25)
    assert found[0] == (((30,),), 4, 0.8)
    assert found.to_polars().to_dicts() == list(found.dicts())
    assert found.to_pandas()["events"].tolist() == [row.events for row in found]


@pytest.mark.parametrize("database", [["milk bread"], [{1, 2}], [1, 2], "abc"])
def test_what_has_no_order_of_events_is_refused(database):
    with pytest.raises(ValueError, match="list of"):
        sequences(database, 0.5)

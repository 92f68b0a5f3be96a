import json
import math
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum_miners import Tree, tree
from adsum_miners.trees import growth
from adsum_miners.trees.pruning import likely_errors
from tests.miners.patterns.oracles import check_cancel, subsets

ALGORITHMS = ["id3", "c4.5", "sliq", "sprint"]
NUMBER = st.integers(0, 6) | st.none()
WORD = st.sampled_from([*"pqrs", None])
TABLES = st.lists(st.tuples(NUMBER, NUMBER, WORD, st.sampled_from("xyz")), min_size=1, max_size=30)
# Quinlan's golf example.
GOLF = {
    "outlook": [
        "sunny",
        "sunny",
        "overcast",
        "rain",
        "rain",
        "rain",
        "overcast",
        "sunny",
        "sunny",
        "rain",
        "sunny",
        "overcast",
        "overcast",
        "rain",
    ],
    "temperature": [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71],
    "humidity": [85, 90, 78, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 80],
    "windy": [bool(int(digit)) for digit in "01000110001101"],
    "play": ["yes" if digit == "1" else "no" for digit in "00111010111110"],
}


def weight(records):
    return sum(share for _, share in records)


def impurity(records, gini):
    classes = Counter()
    for row, share in records:
        classes[row[-1]] += share
    shares = [count / weight(records) for count in classes.values()]
    return weight(records) * sum(p * (1 - p if gini else -math.log2(p)) for p in shares)


def best_tests(records, algorithm):
    """For each attribute, the gain and the branches of its best test, by trying all."""
    gini, c45, found = algorithm in ("sliq", "sprint"), algorithm == "c4.5", {}
    for column in range(3):
        known = [record for record in records if record[0][column] is not None]
        values = sorted({row[column] for row, _ in known})
        if column < 2:
            ways = [[values[:at], values[at:]] for at in range(1, len(values))]
        elif gini:
            ways = [[part, set(values) - set(part)] for part in subsets(values[1:])]
        else:
            ways = [[[value] for value in values]]
        splits = [[[r for r in known if r[0][column] in group] for group in way] for way in ways]
        splits = [s for s in splits if sum(weight(b) > (2 if c45 else 1) - 1e-9 for b in s) >= 2]
        gains = [impurity(known, gini) - sum(impurity(b, gini) for b in s) for s in splits]
        if gains:
            best = next(at for at, gain in enumerate(gains) if gain > max(gains) - 1e-7)
            found[column] = gains[best] - (c45 and math.log2(len(splits))), splits[best]
    return found


def gain_ratios(records, tests):
    total, useful = weight(records), {c: test for c, test in tests.items() if test[0] > 1e-7}
    average = sum(gain for gain, _ in useful.values()) / max(len(useful), 1)
    ratios = {}
    for column, (gain, branches) in useful.items():
        if gain >= average - 1e-3 * total:
            parts = [*map(weight, branches), total - sum(map(weight, branches))]
            ratios[column] = gain / sum(-p * math.log2(p / total) for p in parts if p > 1e-9)
    return ratios


def check_node(document, number, records):
    """Each node holds the records that reach it, and no test there beats its own."""
    node, algorithm = document["nodes"][number], document["algorithm"]
    counts = [weight([r for r in records if r[0][-1] == label]) for label in document["classes"]]
    assert node["counts"] == pytest.approx(counts)
    tests = best_tests(records, algorithm) if sum(map(bool, counts)) > 1 else {}
    scores = (
        gain_ratios(records, tests) if algorithm == "c4.5" else {c: t[0] for c, t in tests.items()}
    )
    assert ("children" in node) == bool(scores)
    if not scores:
        return
    column = node["attribute"]
    assert scores[column] == pytest.approx(max(scores.values()), abs=1e-6)
    known = [record for record in records if record[0][column] is not None]
    if "cut" in node:
        branches = [[r for r in known if (r[0][column] > node["cut"]) == up] for up in (0, 1)]
    else:
        branches = [[r for r in known if r[0][column] in group] for group in node["groups"]]
    gini = algorithm in ("sliq", "sprint")
    left = [sum(impurity(b, gini) for b in split) for split in (branches, tests[column][1])]
    assert left[0] == pytest.approx(left[1], abs=1e-6)
    heaviest = max(branches, key=weight)
    for child, branch in zip(node["children"], branches, strict=True):
        share = weight(branch) / weight(known) if algorithm == "c4.5" else branch is heaviest
        strays = [(row, w * share) for row, w in records if row[column] is None and share]
        check_node(document, child, branch + strays)


def simulated(size, classes=3):
    draw = np.random.default_rng(1)
    x, y, code = draw.normal(size=size), draw.integers(0, 20, size), draw.integers(0, 14, size)
    label = ((x > 0) + (y > 12) + code % 3 + (draw.random(size) < 0.1)) % classes
    x[draw.random(size) < 0.2] = np.nan
    words = np.where(draw.random(size) < 0.2, "?", code.astype(str) + "th")
    return {"x": x, "y": y, "word": words, "label": label}


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@given(TABLES)
def test_every_split_is_the_best_by_brute_force(algorithm, rows):
    document = json.loads(tree(rows, algorithm=algorithm, prune=False).to_json())
    check_node(document, 0, [(row, 1) for row in rows])


def test_many_categories_of_two_classes_are_grouped_in_the_best_way():
    draw = random.Random(1)
    rows = [(0, 0, draw.choice("abcdefghi"), draw.choice("xy")) for _ in range(200)]
    document = json.loads(tree(rows, algorithm="sprint", prune=False).to_json())
    check_node(document, 0, [(row, 1) for row in rows])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
class TestEachAlgorithm:
    @pytest.mark.parametrize(
        ("parallel", "workers"), [("synchronous", 3), ("partitioned", 2), ("partitioned", 5)]
    )
    def test_parallel_growth_gives_the_same_tree(self, algorithm, parallel, workers):
        table, asked = simulated(3000), {"algorithm": algorithm, "prune": False}
        alone = tree(table, **asked)
        assert len(alone) > 50
        assert str(tree(table, parallel=parallel, workers=workers, **asked)) == str(alone)

    def test_a_frontier_too_large_for_memory_grows_in_pieces(self, algorithm, monkeypatch):
        whole = tree(simulated(3000), algorithm=algorithm, prune=False)
        monkeypatch.setattr(growth, "MOST_CELLS", 500)
        assert tree(simulated(3000), algorithm=algorithm, prune=False).to_json() == whole.to_json()

    def test_pruning_removes_noise(self, algorithm):
        draw = np.random.default_rng(1)
        x = draw.random((3000, 2))
        table = {
            "x": x[:, 0],
            "noise": (x[:, 1] * 5).astype(int).astype(str).astype(object) + "th",
            "label": (x[:, 0] > 0.5) ^ (draw.random(3000) < 0.03),
        }
        pruned = tree(table, algorithm=algorithm, prune=True)
        assert pruned.leaves == 2 < tree(table, algorithm=algorithm, prune=False).leaves

    def test_json_round_trip(self, algorithm, tmp_path):
        table = simulated(2000)
        model = tree(table, algorithm=algorithm)
        model.save(tmp_path / "tree.json")
        loaded = Tree.load(tmp_path / "tree.json")
        assert str(loaded) == str(model)
        assert np.array_equal(loaded.probabilities(table), model.probabilities(table))
        assert model.probabilities(table).sum(axis=1) == pytest.approx(1)

    def test_limits(self, algorithm):
        table = simulated(2000)
        assert len(tree(table, algorithm=algorithm, max_depth=0)) == 1
        assert {
            len(r.conditions) for r in tree(table, algorithm=algorithm, max_depth=1).rules()
        } == {1}
        del table["word"]
        assert min(r.records for r in tree(table, algorithm=algorithm, min_leaf=50).rules()) >= 50


def test_sliq_and_sprint_build_the_same_tree():
    sliq, sprint = (tree(simulated(3000), algorithm=name, prune=False) for name in ALGORITHMS[2:])
    assert str(sliq) == str(sprint)


def test_golf():
    assert str(tree(GOLF)).splitlines() == [
        "IF outlook = overcast THEN play = yes  (4 records, 100% right)",
        "IF outlook = rain AND windy = False THEN play = yes  (3 records, 100% right)",
        "IF outlook = rain AND windy = True THEN play = no  (2 records, 100% right)",
        "IF outlook = sunny AND humidity <= 77.5 THEN play = yes  (2 records, 100% right)",
        "IF outlook = sunny AND humidity > 77.5 THEN play = no  (3 records, 100% right)",
    ]


def test_a_missing_or_new_value_is_shared_among_the_branches():
    days = [{"outlook": value, "humidity": 90, "windy": True} for value in (None, "fog")]
    assert tree(GOLF).probabilities(days) == pytest.approx(np.array([[10 / 14, 4 / 14]] * 2))


def test_error_estimates_match_quinlans_book():
    totals = np.array([6.0, 9.0, 1.0])
    assert likely_errors(totals, np.zeros(3)) / totals == pytest.approx(
        [0.206, 0.143, 0.75], abs=1e-3
    )


def test_rules_say_what_the_tree_predicts():
    x = np.arange(60)
    model = tree({"x": x, "label": x // 20}, algorithm="id3")
    assert [rule.conditions for rule in model.rules()] == [
        ("x <= 19.5",),
        ("19.5 < x <= 39.5",),
        ("x > 39.5",),
    ]
    assert model.predict([[19.5], [19.6], [1e9]]) == [0, 1, 2]


def test_neighbouring_floats_can_be_told_apart():
    values = [1.0, math.nextafter(1, 2), math.nextafter(math.nextafter(1, 2), 2)]
    model = tree({"x": values, "label": list("abc")}, algorithm="id3")
    assert model.predict({"x": values}) == list("abc")
    assert all(a != b for a, b in pairwise(model.rules()))


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        pl.DataFrame,
        lambda table: pl.DataFrame(table).lazy(),
        lambda table: pd.DataFrame(table).convert_dtypes(),
        lambda table: pd.DataFrame(table).to_dict("records"),
        lambda table: {
            name: [f" {cell} ".replace("None", "?") for cell in cells]
            for name, cells in table.items()
        },
    ],
)
def test_forms_of_a_table(convert):
    table = {name: [*cells, None] for name, cells in GOLF.items()}
    model = tree(convert(table), "play")
    assert str(model) == str(tree(GOLF))
    assert model.accuracy(convert(table)) == 1


def test_identifiers_are_not_learnt_by_rote():
    table = {"name": [f"n{i}" for i in range(2000)], **simulated(2000)}
    model = tree(table, algorithm="sprint")
    assert model.ignored == ("name",)
    assert str(model) == str(tree(simulated(2000), algorithm="sprint"))


@pytest.mark.parametrize(
    ("table", "asked", "message"),
    [
        (GOLF, {"target": "Play"}, "no column 'Play'"),
        (GOLF, {"algorithm": "cart"}, "sprint, not 'cart'"),
        (GOLF, {"parallel": "yes"}, "synchronous, partitioned"),
        ([], {}, "needs a target column"),
        ([[1, "a"], [2]], {}, "row 1 has 1 cells"),
        ({"x": [1], "y": [None]}, {}, "no record has a value"),
        ({"x": [math.inf], "y": [1]}, {}, "infinite"),
        ({"x": [*range(50), "12 kg"], "y": [1] * 51}, {}, "holds numbers, and '12 kg'"),
        ({"x": range(2000), "y": range(2000)}, {}, "2,000 different values"),
    ],
)
def test_bad_input(table, asked, message):
    with pytest.raises(ValueError, match=message):
        tree(table, **asked)


def test_bad_new_records():
    with pytest.raises(ValueError, match="no column 'humidity'"):
        tree(GOLF).predict([{"outlook": "rain", "windy": True}])
    with pytest.raises(ValueError, match="holds none of the classes"):
        tree(GOLF).accuracy({**GOLF, "play": [1] * 14})


@pytest.mark.parametrize(
    ("old", "new"),
    [('"version": 1', '"version": 2'), ("[1, 2, 3]", "[0, 2, 3]"), ('"cut"', '"at"'), ("{", "[")],
)
def test_a_damaged_file_is_refused(old, new):
    with pytest.raises(ValueError, match="not a saved tree"):
        Tree.from_json(tree(GOLF).to_json().replace(old, new))


def test_cancel():
    table = {"x": np.arange(100_000), "label": np.arange(100_000) % 2}
    check_cancel(lambda progress: tree(table, algorithm="sprint", progress=progress))


@pytest.mark.parametrize("algorithm", ALGORITHMS[1:])
def test_adult(data, algorithm):
    paths = (data / "mining" / f"uci_adult_{part}.csv" for part in ("train", "test"))
    train, test = (pd.read_csv(path, header=None) for path in paths)
    assert tree(train, algorithm=algorithm).accuracy(test) >= 0.855

import subprocess
import sys

import polars as pl
import pytest
from typer.testing import CliRunner

from adsum_agents.mining import terminal
from adsum_agents.mining.cli import app

TEXTBOOK = "A,C,D\nB,C,E\nA,B,C,E\nB,E\n"
TENNIS = """\
Outlook;Wind;Humidity;Play
sunny;weak;85,5;no
sunny;strong;90;no
rain;strong;90;no
rain;strong;65;no
rain;weak;80;yes
rain;weak;96;yes
cloudy;weak;78;yes
cloudy;strong;90;yes
"""


def by_items(rows, key="count"):
    return {"".join(row["items"]): row[key] for row in rows}


@pytest.fixture(autouse=True)
def files(write):
    write("b.csv", TEXTBOOK)
    write("prices.csv", "Item;Price\nA;1\nB;2,5\nC;3\nD;10\nE;4\n")


def test_itemsets_as_a_table(run):
    lines = run("itemsets b.csv --min-support 0.5").splitlines()
    assert lines[:2] == ["items    count  support", "B            3     0.75"]
    assert len(lines) == 10


@pytest.mark.parametrize("frame_rows", [0, 100])
def test_every_format_holds_the_same_rows(run, mine, monkeypatch, frame_rows):
    monkeypatch.setattr(terminal, "_FRAME_ROWS", frame_rows)
    monkeypatch.setattr(terminal, "_BATCH", 4)
    rows = mine("itemsets b.csv --min-count 2")
    assert [line.split()[-1] for line in run("itemsets b.csv --min-count 2").splitlines()] == [
        "support",
        *(str(row["support"]) for row in rows),
    ]
    assert by_items(rows) == dict.fromkeys("BCE", 3) | {"BE": 3} | dict.fromkeys(
        ["A", "AC", "BC", "CE", "BCE"], 2
    )
    run("itemsets b.csv --min-count 2 -o out.parquet")
    assert pl.read_parquet("out.parquet").to_dicts() == rows
    table = pl.read_csv(run("itemsets b.csv --min-count 2 --format csv").encode())
    assert table.with_columns(pl.col("items").str.split(", ")).to_dicts() == rows


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--closed", "C BE AC BCE"),
        ("--kind maximal", "AC BCE"),
        ("--min-length 2 --max-length 2 --algorithm dic", "BE AC BC CE"),
        ("--require C --exclude A", "C BC CE BCE"),
        ("--prices prices.csv --max-total-price 4 --min-price 2", "B C E"),
        ("--top 2", "B C"),
        ("--faults 1 --min-length 4 --item-count 1", "ABCD ABCE ACDE"),
    ],
)
def test_kinds_and_constraints(mine, options, expected):
    assert list(by_items(mine(f"itemsets b.csv --min-count 2 {options}"))) == expected.split()


def test_a_taxonomy_with_a_threshold_for_each_level(mine, write):
    write("groups.csv", "item,group\nA,vowel\nE,vowel\nB,other\nC,other\nD,other\n")
    rows = mine("itemsets b.csv --taxonomy groups.csv --level-support 1 --level-support 0.75")
    assert set(by_items(rows)) == {"vowel", "other", "othervowel", "B", "C", "E", "BE"}


def test_explain_shows_the_passes_and_leaves_json_clean(run, mine):
    assert "candidates" in run("itemsets b.csv --min-support 0.5 --explain").lower()
    assert len(mine("itemsets b.csv --min-support 0.5 --explain --algorithm dhp --buckets 7")) == 9


def test_rules_recommendations_and_a_plot(mine, write, tmp_path):
    write("r.csv", "$e$,b\n$e$,b\nb\n")
    (rule,) = mine("rules r.csv --min-count 2 --min-confidence 1 --plot rules.svg")
    assert (rule["antecedent"], rule["consequent"], rule["conviction"]) == (["$e$"], ["b"], None)
    assert "$e$ ⇒ b" in (tmp_path / "rules.svg").read_text(encoding="utf-8")
    assert mine("rules b.csv --min-count 2 --recommend A --recommend new") == [
        {"item": "C", "score": 1, "because": ["A"]}
    ]


def test_sequences(mine, write):
    write("s.txt", "4 5 -1 1 -1 4 5 6 -1 -2\n")
    events = [row["items"] for row in mine("sequences s.txt --min-count 1")]
    assert [["4"], ["1"], ["5", "6"]] in events
    write("s.csv", "Who,When,What\nx,2,b\nx,1,a\ny,1,a\ny,3,b\n")
    rows = mine("sequences s.csv --min-support 1 --maximal --sequence who --time when --item what")
    assert rows == [{"items": [["a"], ["b"]], "count": 2, "support": 1}]


def test_uncertain(mine, write):
    write("u.txt", "a(0.5) b(1)\na(0.5)\n")
    assert by_items(mine("uncertain u.txt --min-count 1")) == {"a": 1, "b": 1}
    likely = mine("uncertain u.txt --min-count 1 --min-probability 0.6")
    assert by_items(likely, "probability") == {"a": 0.75, "b": 1}
    assert mine("uncertain u.txt --distribution a") == [
        {"count": 0, "probability": 0.25, "at_least": 1},
        {"count": 1, "probability": 0.5, "at_least": 0.75},
        {"count": 2, "probability": 0.25, "at_least": 0.25},
    ]


def test_utility(mine, write):
    assert by_items(mine("utility b.csv --prices prices.csv --top 1"), "utility") == {"BE": 19.5}
    write("long.csv", "Bill,Product,Qty\n1,A,30\n1,B,2\n2,B,1\n")
    rows = mine("utility long.csv --profits prices.csv --min-utility 30")
    assert by_items(rows, "utility") == {"AB": 35, "A": 30}


def test_a_tree_is_learnt_tested_saved_and_used(run, mine, write):
    write("t.csv", TENNIS)
    printed = run("tree t.csv --algorithm id3 --target play --test t.csv --save tree.json")
    assert "yes               2           1  Outlook = cloudy" in printed
    assert printed.endswith("Test accuracy: 100.00%\n")
    write("new.csv", "wind,OUTLOOK\nweak,rain\nweak,sunny\n")
    assert mine("tree tree.json --predict new.csv") == [{"prediction": "yes"}, {"prediction": "no"}]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("itemsets b.csv", "give --min-support .* or --min-count"),
        ("itemsets b.csv --min-support 5", "at most 1"),
        ("itemsets b.csv --min-count 1 --closed --maximal", "choose one"),
        ("itemsets b.csv --min-count 1 --require AA", "no basket holds 'AA'; did you mean 'A'"),
        ("itemsets b.csv --min-count 1 --max-price 2", "go together"),
        ("itemsets b.csv --min-count 1 --faults 1 --closed", "kind cannot be combined"),
        ("itemsets b.csv --min-count 1 -o b.csv", "would overwrite the input"),
        ("itemsets b.csv --min-count 1 -o nowhere/x.csv", "there is no folder nowhere"),
        ("rules b.csv --min-count 1 --plot x.doc", "--plot writes"),
        ("tree prices.csv --target cost", "no column 'cost'"),
    ],
)
def test_bad_options_name_the_cause(run, line, message):
    with pytest.raises(ValueError, match=message):
        run(line)


def test_standard_input():
    result = CliRunner().invoke(app, ["itemsets", "-", "--top", "1"], input="a,b\nb\n")
    assert result.stdout.split() == ["items", "count", "support", "b", "2", "1"]


def test_a_small_file_loads_no_heavy_library():
    script = (
        "import sys; from adsum_agents.mining.cli import app\n"
        "app('itemsets b.csv --min-count 2'.split(), standalone_mode=False)\n"
        "assert not {'polars', 'numba', 'pydantic', 'pandas', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("line", "name", "key", "count", "total"),
    [
        ("itemsets --min-count 5", "groceries.csv", "count", 49_580, 562_109),
        (
            "itemsets --min-count 100 --basket InvoiceNo --item StockCode",
            "online_retail_long.csv.gz",
            *("count", 19_077, 2_810_751),
        ),
        ("sequences --min-count 43", "BIKE.txt", "count", 11_592, 1_185_910),
        ("utility --top 1000", "foodmart_utility.txt", "utility", 1000, 10_484_636),
        (
            "uncertain --min-count 813",
            "mushroom_uncertain.txt",
            *("expected_support", 1995, 2_394_838.109),
        ),
    ],
)
def test_agreed_answers(mine, data, line, name, key, count, total):
    rows = mine(line, data / "mining" / name)
    assert (len(rows), sum(row[key] for row in rows)) == (count, pytest.approx(total, abs=0.01))


def test_adult_from_its_files(run, data):
    train, test = (data / "mining" / f"uci_adult_{part}.csv" for part in ("train", "test"))
    assert float(run("tree --top 1", train, "--test", test).split()[-1].rstrip("%")) >= 85.5


def test_names_in_options_and_tables_may_differ_in_letter_case(write, mine):
    write("shop.csv", "tea,jam\ntea\n")
    write("prices.csv", "Item,Price\nTEA,2\nJam,5\n")
    write("groups.csv", "Item,Group\nTEA,food\nJam,food\n")
    assert mine("utility shop.csv --prices prices.csv --top 1")[0]["utility"] == 7
    assert mine("itemsets shop.csv --min-count 2 --require Tea")[0]["items"] == ["tea"]
    levels = mine("itemsets shop.csv --min-count 2 --taxonomy groups.csv")
    assert [row["items"] for row in levels] == [["food"], ["tea"]]


def test_a_class_or_category_in_another_letter_case_is_the_same_one(write, mine):
    write("days.csv", "sky,play\n" + "sun,yes\nrain,no\n" * 3 + "Sun,YES\nRAIN,No\n")
    rules = {
        (*row["conditions"], row["prediction"], row["records"]) for row in mine("tree days.csv")
    }
    assert rules == {("sky = sun", "yes", 4), ("sky = rain", "no", 4)}

"""`adsum news`, as a user runs it."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.goodnews.samples import jargon


def write(name, header, rows):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def records(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.fixture
def examples(news):
    write("train.csv", ["Text", "Label"], zip(*jargon(100), strict=True))


def test_classify_writes_a_verdict_for_each_row_in_order(news):
    write(
        "in.csv", ["id", "text"], [["x", "Costs rose, again"], ["y", ""], ["z", "Sales may rise"]]
    )
    rows = records(news("classify", "in.csv", "--format", "jsonl"))
    assert [(row["id"], row["label"], row["polarity"]) for row in rows] == [
        ("x", "bad", "negative"),
        ("y", "neutral", "neutral"),
        ("z", "good-uncertain", "positive"),
    ]
    assert rows[0]["phrases"] == ["Costs rose"] and 0.5 < rows[0]["confidence"] < 1
    assert "Costs rose" in news("classify", "in.csv")


def test_text_files_folders_and_lines(news):
    Path("in").mkdir()
    Path("in/a.txt").write_text("Profit rose.\nSales grew.")
    Path("in/b.TXT").write_text("Profit fell.", encoding="utf-8-sig")
    rows = records(news("classify", "in", "--format", "jsonl"))
    assert [(row["id"], row["label"]) for row in rows] == [
        ("in/a.txt", "good"),
        ("in/b.TXT", "bad"),
    ]
    piped = news("classify", "-", "--lines", "--format", "jsonl", input="Sales fell\n\nSales rose")
    assert [row["label"] for row in records(piped)] == ["bad", "good"]


def test_a_saved_web_page_is_an_article(news):
    Path("a.html").write_text(
        "<!DOCTYPE html><html><style>.gain { color: green }</style><nav>Top gainers</nav>"
        "<h1>Acme&rsquo;s costs <em>rose</em></h1><P>It is based in Leeds.</P></html>"
    )
    (row,) = records(news("classify", "a.html", "--format", "jsonl"))
    assert (row["label"], row["text"]) == ("bad", "Acme’s costs rose\n\nIt is based in Leeds.")


def test_a_row_for_each_company(news):
    write("in.csv", ["text"], [["Acme gains as Globex slumps"], ["Nothing happened"]])
    rows = records(news("classify", "in.csv", "--by-company", "--format", "jsonl"))
    assert [(row["company"], row["label"]) for row in rows] == [("Acme", "good"), ("Globex", "bad")]
    news("classify", "in.csv", "--company", "Globex", "-o", "out.csv")
    assert Path("out.csv").read_text().splitlines()[1].startswith("1,Globex,bad,negative,")


def test_train_then_classify_and_evaluate(news, examples):
    write("more.csv", ["text"], [[text] for text in jargon(50, seed=2)[0]])
    news("train", "train.csv", "--out", "model", "--unlabelled", "more.csv")
    rows = records(news("classify", "more.csv", "--model", "model", "--format", "jsonl"))
    assert [row["label"] for row in rows] == jargon(50, seed=2)[1]
    assert "Five classes: accuracy 1.000, macro-F1 1.000" in news(
        "evaluate", "train.csv", "--model", "model"
    )
    assert json.loads(news("evaluate", "train.csv", "--json"))["accuracy"] < 0.5


def test_cross_validation_and_learning_curves(news, examples):
    found = json.loads(
        news("evaluate", "train.csv", "--cross-validate", "--plot", "c.svg", "--json")
    )
    assert found["accuracy"] == 1 and sum(map(sum, found["confusion"])) == 100
    assert [point["labels"] for point in found["curves"]][:2] == [25, 50]
    assert found["curves"][-1]["Domain Experts"] > 0.9
    assert "naive Bayes with EM" in Path("c.svg").read_text()


def test_numbered_labels_need_their_meanings(news):
    write("in.csv", ["text", "label"], [["Sales rose", 1], ["Sales fell", 0]])
    with pytest.raises(ValueError, match=r"line 2: '1' is not a label.*--labels"):
        news("evaluate", "in.csv")
    assert "accuracy 1.000" in news("evaluate", "in.csv", "--labels", "0=negative,1=positive")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train train.csv --out train.csv", "is an input"),
        ("classify train.csv -o train.csv", "is an input"),
        ("train train.csv --out absent/model", "no folder absent"),
        ("train train.csv --out .", "is a folder"),
        ("train one.csv --out model", "two different labels"),
        ("classify other.csv", "no column 'text'.*--lines"),
        ("classify train.csv --model one.csv", "is not a model"),
        ("classify train.csv --model absent/model.npz", "No such file"),
        ("evaluate train.csv --model m --cross-validate", "takes no --model"),
    ],
)
def test_bad_input_is_named(news, examples, arguments, message):
    write("one.csv", ["text", "label"], [["Sales rose", "good"]])
    write("other.csv", ["words"], [["Sales rose"]])
    with pytest.raises((ValueError, OSError), match=message):
        news(*arguments.split())


def test_a_missing_extra_is_named(news, examples, monkeypatch):
    monkeypatch.setattr("adsum_agents.goodnews.find_spec", lambda module: None)
    with pytest.raises(ValueError, match=r"\.\[transformers\]"):
        news("train", "train.csv", "--out", "model", "--transformer")
    with pytest.raises(ValueError, match=r"\.\[plot\]"):
        news("evaluate", "train.csv", "--plot", "curves.png")


def test_classifying_imports_nothing_heavy():
    script = """
import sys
import adsum_agents.goodnews.cli
assert "numpy" not in sys.modules
adsum_agents.goodnews.load().classify(["Sales rose"])
assert not {"scipy", "sklearn", "torch", "polars", "pydantic"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)

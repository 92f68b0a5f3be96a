"""The transformer back end, with a small encoder and a few steps."""

import json
from pathlib import Path

import pytest

from adsum_agents.goodnews import fine_tune, load

torch = pytest.importorskip("torch", reason="needs the transformers extra")

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def test_fine_tune_save_and_load(news):
    rows = "Sales rose,positive\nSales fell,negative\nIt is Monday,neutral\n" * 16
    Path("train.csv").write_text("text,label\n" + rows)
    news("train", "train.csv", "--out", "tuned", "--encoder", ENCODER, "--epochs", "6")
    assert json.loads(news("evaluate", "train.csv", "--model", "tuned", "--json"))["accuracy"] == 1

    model = load("tuned")
    rose, foreseen, empty = model.classify(["Sales rose", "Acme expects that sales rose", ""])
    assert (rose.label, rose.phrases, rose.starts) == ("good", ("Sales rose",), (0,))
    assert foreseen.label == "good-uncertain"
    assert (empty.label, empty.phrases) == ("neutral", ())
    found = model.by_company("Acme sales rose as Globex sales fell")
    assert {name: verdict.label for name, verdict in found.items()} == {
        "Acme": "good",
        "Globex": "bad",
    }


def test_five_class_labels_decide_the_forecast():
    texts, labels = ["zorbed today", "mayhap tomorrow"], ["good", "good-uncertain"]
    model = fine_tune(texts * 8, labels * 8, ENCODER, epochs=10)
    assert [verdict.label for verdict in model.classify(texts)] == labels


def test_an_encoder_without_labels_is_no_classifier():
    with pytest.raises(ValueError, match="not a classifier of news"):
        load(ENCODER)

"""Floors on public data."""

from adsum_agents.goodnews import load, train
from adsum_agents.goodnews.scoring import scores
from benchmarks.goodnews import corpora
from benchmarks.goodnews.quality import calibration_error


def columns(rows):
    return [row.text for row in rows], [row.label for row in rows]


def test_the_shipped_model_on_phrasebank(data):
    texts, labels = columns(corpora.phrasebank(data / "news"))
    assert scores(labels, load().classify(texts))["polarity"].accuracy > 0.75


def test_experts_trained_on_phrasebank(data):
    bank = corpora.phrasebank(data / "news")
    texts, labels = columns([row for row in bank if row.fold == 2])
    verdicts = train(*columns([row for row in bank if row.fold != 2])).classify(texts)
    assert scores(labels, verdicts)["polarity"].accuracy > 0.81
    assert calibration_error(labels, verdicts) < 0.05


def test_forecasts_on_numclaim(data):
    texts, labels = columns(corpora.numclaim(data / "news", "train"))
    assert scores(labels, load().classify(texts))["forecast"].macro_f1 > 0.87

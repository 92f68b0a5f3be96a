"""Scores verdicts against labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adsum_agents.goodnews.labels import LABEL_OF, LABELS, POLARITIES, Verdict, parse_labels

TENSES = ("fact", "forecast")


@dataclass(frozen=True)
class Score:
    """`confusion` has a row for each true class and a column for each verdict."""

    classes: tuple[str, ...]
    confusion: list[list[int]]
    accuracy: float
    macro_f1: float


def score(truth: Sequence[str], found: Sequence[str], classes: tuple[str, ...]) -> Score:
    """Macro-F1 averages over the classes that occur in either list."""
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (list(map(classes.index, truth)), list(map(classes.index, found))), 1)
    right, sizes = confusion.diagonal(), confusion.sum(axis=0) + confusion.sum(axis=1)
    f1 = 2 * right[sizes > 0] / sizes[sizes > 0]
    return Score(classes, confusion.tolist(), float(right.sum() / len(truth)), float(f1.mean()))


def scores(labels: Sequence[str], verdicts: Sequence[Verdict]) -> dict[str, Score]:
    """A score for each question that the labels answer: five classes, polarity, forecast."""
    pairs = list(zip(parse_labels(list(labels)), verdicts, strict=True))
    polar = [(t, v) for t, v in pairs if t.polarity >= 0]
    full = [(t, v) for t, v in polar if t.forecast >= 0 or t.polarity == 1]
    tensed = [(t, v) for t, v in pairs if t.forecast >= 0]
    found = {}
    if any(t.forecast >= 0 for t, _ in full):
        truth = [LABEL_OF[t.polarity][t.forecast] for t, _ in full]
        found["five classes"] = score(truth, [v.label for _, v in full], LABELS)
    if polar:
        polarities = [POLARITIES[t.polarity] for t, _ in polar]
        found["polarity"] = score(polarities, [v.polarity for _, v in polar], POLARITIES)
    if tensed:
        tenses = [TENSES[t.forecast] for t, _ in tensed]
        found["forecast"] = score(tenses, [TENSES[v.forecast] for _, v in tensed], TENSES)
    return found

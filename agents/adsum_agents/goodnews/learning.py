"""Teaches the Domain Experts their weights, from labelled and unlabelled text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize, minimize_scalar
from scipy.special import entr, log_softmax

from adsum_agents.goodnews.experts import FORECAST, POLARITY, DomainExperts, softmax
from adsum_agents.goodnews.features import Kind, ballot, key_of
from adsum_agents.goodnews.keys import Floats, Indexes, Keys, Mask
from adsum_agents.goodnews.labels import UNKNOWN, parse_labels
from adsum_agents.goodnews.lexicon import Role
from adsum_agents.goodnews.markup import blanked
from adsum_agents.goodnews.sentences import sentences

Matrix = Any
"""A SciPy sparse array with a row for each text and a column for each expert."""

MAX_UNLABELLED = 50_000
_FOLDS = 4
_LEAST_TO_CALIBRATE = 100
_LEAST_TO_PRUNE = 1000
_ROUNDS = 3
_SAMPLED_VOICE = 0.2
_SMOOTHING = 3
_CUES = {
    Role.PREDICT: (8, 5, 7, 3),
    Role.MAY: (6, 3, 4.5, 1),
    Role.OUTLOOK: (5, 2, 2, 1),
    Role.WILL: (5, 2, 2, 1),
    Role.INTEND: (5, 2, 2, 1),
}
"""A cue's weight in the main clause and in an aside; then the same where it is idle."""


class Freedom(NamedTuple):
    """How far weights may move from where they start, as prior variances.

    Less freedom for phrases makes a model that travels better to other kinds of text.
    """

    new_phrases: float = 1
    known_phrases: float = 1
    events: float = 1
    bias: float = 9
    forecast: float = 20
    """How many times freer the weights for a forecast are."""


_USUAL_FREEDOM = Freedom()


def cue_model() -> DomainExperts:
    """The model before any training: words about the future mark a forecast, a past tense not."""
    keys = np.concatenate(
        (
            key_of(Kind.CUE, (np.array(list(_CUES))[:, None] * 4 + np.arange(4)).ravel()),
            key_of(Kind.PAST_EVENT, np.array([0])),
            key_of(Kind.ROLE, np.array([Role.WAS * 4])),
        )
    )
    weights = np.zeros((len(keys), 4))
    weights[:, 3] = [*np.ravel(list(_CUES.values())), -3, -3]
    return DomainExperts(keys, weights, np.array([0, 0, 0, -2.0]))


@dataclass(frozen=True)
class Panel:
    """The experts that occur in some texts, and how loudly each votes on each text."""

    keys: Keys
    kinds: Indexes
    voices: Matrix

    @classmethod
    def of(cls, texts: Sequence[str]) -> Panel:
        reading, votes = ballot([blanked(text) for text in texts])
        keys, column = np.unique(np.concatenate([v.key for v in votes]), return_inverse=True)
        kinds = np.empty(len(keys), np.intp)
        kinds[column] = np.repeat([v.kind for v in votes], [len(v.key) for v in votes])
        row = reading.tokens.row[np.concatenate([v.at for v in votes])]
        voice = np.concatenate([v.voice for v in votes])
        return cls(keys, kinds, sparse.csr_array((voice, (row, column)), (len(texts), len(keys))))


def _fit(
    voices: Matrix, wanted: Indexes, scores: Floats, freedom: Floats, importance: Floats
) -> tuple[Floats, Floats]:
    """The weights and bias to add to `scores`: logistic regression, with a prior for each expert.

    `freedom` ends with that of the bias. In a large set only frequent phrases become experts.
    One column of scores means yes or no.
    """
    count, width = scores.shape
    seen = np.bincount(voices.indices, minlength=voices.shape[1])
    frequent = np.flatnonzero(seen >= (2 if count >= _LEAST_TO_PRUNE else 1))
    design = sparse.hstack([voices[:, frequent], np.ones((count, 1))], format="csr")
    penalty = 1 / np.append(freedom[frequent], freedom[-1])[:, None]
    step = (penalty + 0.15 * (design.power(2).T @ importance)[:, None]) ** -0.5
    truth = np.eye(max(width, 2))[wanted]

    def loss(point: Floats) -> tuple[float, Floats]:
        weights = point.reshape(-1, width) * step
        total = scores + design @ weights
        logs = log_softmax(np.pad(total, ((0, 0), (int(width == 1), 0))), axis=1)
        errors = (np.exp(logs) - truth)[:, -width:] * importance[:, None]
        value = 0.5 * (penalty * weights**2).sum() - importance @ (logs * truth).sum(axis=1)
        return value, ((design.T @ errors + penalty * weights) * step).ravel()

    options = {"maxiter": 200, "ftol": 1e-6, "maxcor": 6}
    best = minimize(loss, np.zeros(step.size * width), jac=True, method="L-BFGS-B", options=options)
    found = best.x.reshape(-1, width) * step
    weights = np.zeros((voices.shape[1], width))
    weights[frequent] = found[:-1]
    return weights, found[-1]


def sharpness(scores: Floats, wanted: Indexes) -> float:
    """The factor that turns held-out scores into honest probabilities: temperature scaling."""

    def loss(factor: float) -> float:
        logs = log_softmax(scores * factor, axis=1)[np.arange(len(wanted)), wanted]
        return float(np.log(factor) ** 2 - logs.sum())

    return float(minimize_scalar(loss, bounds=(0.2, 3), method="bounded").x)


def most_confident(chances: Floats, share: float) -> Indexes:
    """For each class, the share of the texts voted into it that have the lowest vote entropy."""
    order = np.argsort(entr(chances).sum(axis=1), kind="stable")
    voted = chances.argmax(axis=1)[order]
    classes = [order[voted == polarity] for polarity in range(chances.shape[1])]
    return np.concatenate([rows[: round(share * len(rows))] for rows in classes])


def _self_confident_votes(words: Matrix, scores: Floats, known: Mask, wanted: Indexes) -> Floats:
    """Weights for the words, from text that the experts label themselves, round by round.

    Each round takes in the next most confident texts, and every word then adds a vote for the
    classes that it occurs in. Refitting the regression instead would only confirm its own labels.
    """
    shares = np.zeros_like(scores)
    shares[known] = np.eye(3)[wanted]
    waiting = np.flatnonzero(~known)
    weights = np.zeros((words.shape[1], 3))
    for rounds_left in range(_ROUNDS, 0, -1):
        chances = softmax(scores[waiting] + words[waiting] @ weights)
        taken = most_confident(chances, 1 / rounds_left)
        shares[waiting[taken]] = chances[taken]
        waiting = np.delete(waiting, taken)
        counts = words.T @ shares
        usual = (counts.sum(axis=0) + 1) / (counts.sum() + 3)
        rates = (counts + _SMOOTHING * usual) / (counts.sum(axis=1, keepdims=True) + _SMOOTHING)
        weights = _SAMPLED_VOICE * np.log(rates / usual)
    return weights


@dataclass(frozen=True)
class _Lesson:
    """One training run. The labelled texts come first in the panel."""

    panel: Panel
    scores: Floats
    freedom: Floats
    forecast_freedom: float
    importance: Floats

    def fit(self, rows: Indexes, wanted: Indexes, head: slice) -> tuple[Floats, Floats]:
        freedom = self.freedom * (self.forecast_freedom if head == FORECAST else 1)
        voices = self.panel.voices[rows]
        return _fit(voices, wanted[rows], self.scores[rows, head], freedom, self.importance[rows])

    def fit_polarity(self, rows: Indexes, wanted: Indexes) -> tuple[Floats, Floats]:
        weights, bias = self.fit(rows, wanted, POLARITY)
        unlabelled = np.arange(len(wanted), len(self.scores))
        if len(unlabelled):
            used = np.concatenate((rows, unlabelled))
            voices = self.panel.voices[used]
            scores = self.scores[used, POLARITY] + voices @ weights + bias
            words = np.flatnonzero(self.panel.kinds == Kind.WORD)
            known = used < len(wanted)
            weights[words] += _self_confident_votes(voices[:, words], scores, known, wanted[rows])
        return weights, bias

    def held_out_sharpness(self, rows: Indexes, wanted: Indexes) -> float:
        scores = self.scores[rows, POLARITY]
        fold = np.random.default_rng(0).permutation(len(rows)) % _FOLDS
        for held in range(_FOLDS):
            weights, bias = self.fit_polarity(rows[fold != held], wanted)
            scores[fold == held] += self.panel.voices[rows[fold == held]] @ weights + bias
        return sharpness(scores, wanted[rows])


def fit_experts(
    texts: Sequence[str],
    polarity: Indexes,
    forecast: Indexes,
    start: DomainExperts,
    *,
    unlabelled: Sequence[str] = (),
    freedom: Freedom = _USUAL_FREEDOM,
    importance: Floats | None = None,
    calibrate: bool = True,
) -> DomainExperts:
    """Move the weights of `start` as far as the labels justify."""
    panel = Panel.of([*texts, *unlabelled])
    before = start.weights_of(panel.keys)
    phrases = np.where(before.any(axis=1), freedom.known_phrases, freedom.new_phrases)
    lesson = _Lesson(
        panel,
        panel.voices @ before + start.bias,
        np.append(np.where(panel.kinds < Kind.EVENT, phrases, freedom.events), freedom.bias),
        freedom.forecast,
        np.ones(len(texts)) if importance is None else importance,
    )
    learned, bias, factor = np.zeros((len(panel.keys), 4)), start.bias.copy(), 1.0
    if len(rows := np.flatnonzero(polarity != UNKNOWN)):
        learned[:, POLARITY], shift = lesson.fit_polarity(rows, polarity)
        bias[POLARITY] += shift
        if calibrate and len(rows) >= _LEAST_TO_CALIBRATE:
            factor = lesson.held_out_sharpness(rows, polarity)
    if len(rows := np.flatnonzero(forecast != UNKNOWN)):
        learned[:, FORECAST], shift = lesson.fit(rows, forecast, FORECAST)
        bias[FORECAST] += shift
    useful = learned.any(axis=1)
    keys = np.union1d(start.keys, panel.keys[useful])
    weights = start.weights_of(keys)
    weights[np.searchsorted(keys, panel.keys[useful])] += learned[useful]
    scale = np.array([factor, factor, factor, 1])
    return DomainExperts(keys, weights * scale, bias * scale)


def targets(texts: Sequence[str], labels: Sequence[str]) -> tuple[Indexes, Indexes]:
    """The polarity and forecast columns of a training set that is fit to learn from."""
    if len(texts) != len(labels):
        raise ValueError(f"there are {len(texts)} texts but {len(labels)} labels")
    parsed = parse_labels(list(labels))
    if len(set(parsed)) < 2:
        raise ValueError("training needs texts with at least two different labels")
    polarity, forecast = np.array(parsed).T
    return polarity, forecast


def sentence_pool(unlabelled: Sequence[str]) -> list[str]:
    """The distinct sentences of unlabelled texts; of very many, an even sample."""
    pool = list(dict.fromkeys(part.text for text in unlabelled for part in sentences(text)))
    return pool[:: len(pool) // MAX_UNLABELLED + 1]

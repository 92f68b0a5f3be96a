"""A model with a user's corrections on top."""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from adsum_agents.goodnews.classifier import Classifier
from adsum_agents.goodnews.companies import passages
from adsum_agents.goodnews.experts import DomainExperts
from adsum_agents.goodnews.labels import POLARITIES, Correction, Verdict, fingerprint, parse_label

_IMPORTANCE = 4.0


class Corrected:
    """A corrected text gets its label for good, and Domain Experts learn from it for others."""

    def __init__(self, base: Classifier, corrections: Iterable[Correction] = ()) -> None:
        corrections = list(corrections)
        self._labels = {correction.key: correction.label for correction in corrections}
        self.is_quick = isinstance(base, DomainExperts)
        self._model = base
        if corrections and isinstance(base, DomainExperts):
            self._model = _learn(base, corrections)

    def classify(self, texts: Sequence[str]) -> list[Verdict]:
        return list(map(self._overrule, self._model.classify(texts), texts, strict=True))

    def by_companies(
        self, texts: Sequence[str], companies: Sequence[str]
    ) -> list[dict[str, Verdict]]:
        return [
            {company: self._overrule(verdict, text, company) for company, verdict in about.items()}
            for text, about in zip(texts, self._model.by_companies(texts, companies), strict=True)
        ]

    def _overrule(self, verdict: Verdict, text: str, company: str = "") -> Verdict:
        label = self._labels.get(fingerprint(text, company)) if self._labels else None
        if label is None:
            return verdict
        polarity, forecast = parse_label(label)
        if POLARITIES[polarity] != verdict.polarity:
            return Verdict(label, POLARITIES[polarity], 1.0, forecast == 1, (), ())
        return msgspec.structs.replace(verdict, label=label, confidence=1.0, forecast=forecast == 1)


def _learn(base: DomainExperts, corrections: list[Correction]) -> DomainExperts:
    """Corrections are no fair sample, so they teach new phrases but hardly move known ones."""
    from adsum_agents.goodnews.learning import Freedom, fit_experts

    texts = [
        " ".join(part.text for parts in passages(text, (company,)).values() for part in parts)
        if company
        else text
        for text, company, _ in corrections
    ]
    polarity, forecast = np.array([parse_label(label) for *_, label in corrections]).T
    return fit_experts(
        texts,
        polarity,
        forecast,
        base,
        freedom=Freedom(new_phrases=2, known_phrases=0.04, events=0.01, bias=1e-6, forecast=1),
        importance=np.full(len(texts), _IMPORTANCE),
        calibrate=False,
    )

"""What a model found in a batch of texts, as arrays, and how sentences add up to articles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adsum_agents.goodnews.keys import Floats, Indexes, Mask, where
from adsum_agents.goodnews.labels import LABEL_OF, POLARITIES, Verdict

PHRASES = 3
_ARTICLE_PHRASES = 6
_LEAST_POLAR_SHARE = 0.15
_LABELS, _POLARITIES = np.array(LABEL_OF, object).ravel(), np.array(POLARITIES, object)


class Findings(NamedTuple):
    """Three arrays with an item for each text, then three with an item for each phrase."""

    polarity: Indexes
    """An index into `POLARITIES`."""
    confidence: Floats
    forecast: Mask
    row: Indexes
    """The text of each phrase. They are in order of text, and within it the strongest is first."""
    start: Indexes
    end: Indexes

    def verdicts(self, texts: Sequence[str]) -> list[Verdict]:
        starts = tuple(self.start.tolist())
        spans = zip(self.row.tolist(), starts, self.end.tolist(), strict=True)
        phrases = tuple([texts[row][start:end] for row, start, end in spans])
        bounds = self.row.searchsorted(np.arange(len(texts) + 1)).tolist()
        each = list(map(slice, bounds, bounds[1:], strict=False))
        return list(
            map(
                Verdict,
                _LABELS[self.polarity * 2 + self.forecast].tolist(),
                _POLARITIES[self.polarity].tolist(),
                (np.rint(self.confidence * 1e4) / 1e4).tolist(),
                self.forecast.tolist(),
                [phrases[part] for part in each],
                [starts[part] for part in each],
                strict=True,
            )
        )

    def weighed(self, owner: Indexes, offset: Indexes) -> Findings:
        """The findings on whole texts, given the text that owns each passage and where it starts.

        Passages vote by confidence, and early ones count more, since news puts its point first.
        """
        count = int(owner[-1]) + 1
        weight = self.confidence / (1 + (np.arange(len(owner)) - owner.searchsorted(owner)) / 2)
        camps = np.bincount(owner * 3 + self.polarity, weight, count * 3).reshape(-1, 3).T
        bad, neutral, good = camps
        is_polar = np.maximum(good, bad) > _LEAST_POLAR_SHARE * (good + neutral + bad)
        winner = np.where(is_polar, 2 * (good > bad), 1)
        won, agrees = camps[winner, np.arange(count)], self.polarity == winner[owner]
        forecast = np.bincount(owner, weight * (agrees & self.forecast)) > won / 2
        surest = np.zeros(count)
        np.maximum.at(surest, owner, self.confidence * agrees)
        confidence = surest * (won / (good + bad + neutral * ~is_polar))

        quoted = where(agrees[self.row])
        quoted = quoted[np.lexsort((-weight[self.row[quoted]], owner[self.row[quoted]]))]
        row = owner[self.row[quoted]]
        quoted = quoted[np.arange(len(row)) - row.searchsorted(row) < _ARTICLE_PHRASES]
        passage = self.row[quoted]
        spans = self.start[quoted] + offset[passage], self.end[quoted] + offset[passage]
        return Findings(winner, confidence, forecast, owner[passage], *spans)

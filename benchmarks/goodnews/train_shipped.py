"""Trains the model that ships in the package, on SEntFiN, Twitter, FinEntity and drills.

python -m benchmarks.goodnews.train_shipped
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from adsum_agents.goodnews.companies import passages
from adsum_agents.goodnews.experts import SHIPPED, DomainExperts
from adsum_agents.goodnews.learning import Freedom, cue_model, fit_experts, targets
from adsum_agents.goodnews.names import COMMON_WORDS
from benchmarks.common import data
from benchmarks.goodnews import corpora
from benchmarks.goodnews.corpora import Example, Story
from benchmarks.goodnews.drills import drills

NEUTRAL_IMPORTANCE = 0.6
"""Half of the examples are neutral; at full weight they make the model shy."""
SMALLEST_WEIGHT = 0.015


def common_words(texts: list[str]) -> list[str]:
    """Words that are written in lower case at least a quarter of the time, and so are no names."""
    spellings = Counter(word for text in texts for word in re.findall(r"(?<= )[A-Za-z]+\b", text))
    return sorted(
        word
        for word, count in spellings.items()
        if word.islower() and count >= 2 and 3 * count >= spellings[word.capitalize()]
    )


def examples(story: Story) -> Iterator[Example]:
    """The whole text if its companies agree, and each company's own passage if that differs."""
    if agreed := len(set(story.labels.values())) == 1:
        yield Example(story.text, next(iter(story.labels.values())))
    names = tuple(name for name in story.labels if name)
    for company, parts in passages(story.text, names).items() if names else ():
        own = " ".join(part.text for part in parts)
        if company in story.labels and not (agreed and own == story.text):
            yield Example(own, story.labels[company])


def main(news: Path) -> None:
    stories = [s for s in corpora.sentfin(news) + corpora.finentity(news) if not s.held_out]
    tweets = corpora.twitter(news, "train")
    words = common_words([story.text for story in stories] + [tweet.text for tweet in tweets])
    COMMON_WORDS.write_text("\n".join(words) + "\n", encoding="utf-8")
    rows = tweets + [example for story in stories + drills() for example in examples(story)]
    texts = [row.text for row in rows]
    polarity, forecast = targets(texts, [row.label for row in rows])
    model = fit_experts(
        texts,
        polarity,
        forecast,
        cue_model(),
        freedom=Freedom(new_phrases=0.15, known_phrases=0.15),
        importance=np.where(polarity == 1, NEUTRAL_IMPORTANCE, 1),
    )
    kept = np.abs(model.weights).max(axis=1) >= SMALLEST_WEIGHT
    rounded = model.weights[kept].astype(np.float16).astype(np.float64)
    DomainExperts(model.keys[kept], rounded, model.bias).save(SHIPPED)
    print(f"{len(rows):,} examples, {kept.sum():,} experts, {SHIPPED.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(data("news"))

"""The five classes, which are a polarity and whether it is fact or forecast, and the verdict."""

import hashlib
import re
from typing import Literal, NamedTuple

import msgspec

Polarity = Literal["negative", "neutral", "positive"]
Label = Literal["good", "good-uncertain", "neutral", "bad-uncertain", "bad"]

POLARITIES: tuple[Polarity, ...] = ("negative", "neutral", "positive")
LABELS: tuple[Label, ...] = ("good", "good-uncertain", "neutral", "bad-uncertain", "bad")
LABEL_OF: tuple[tuple[Label, Label], ...] = (
    ("bad", "bad-uncertain"),
    ("neutral", "neutral"),
    ("good", "good-uncertain"),
)
"""Indexed by polarity, then by whether the text is a forecast."""
UNKNOWN = -1


class Verdict(msgspec.Struct, frozen=True, gc=False):
    """What a text says, and why."""

    label: Label
    polarity: Polarity
    confidence: float
    """The probability that the polarity is right."""
    forecast: bool
    phrases: tuple[str, ...]
    """The stretches of the text that decided, strongest first."""
    starts: tuple[int, ...]
    """Where each phrase starts in the text."""


class Correction(NamedTuple):
    text: str
    company: str
    """Empty for the text as a whole."""
    label: Label

    @property
    def key(self) -> str:
        return fingerprint(self.text, main_name(self.company))


def main_name(company: str) -> str:
    """The first of a company's names: "Alphabet" of "Alphabet|Google"."""
    return next((" ".join(name.split()) for name in company.split("|") if name.strip()), "")


def fingerprint(*texts: str) -> str:
    """A short key for some texts, which letter case and spacing do not change."""
    plain = "\n".join(" ".join(text.casefold().split()) for text in texts)
    return hashlib.blake2b(plain.encode(errors="replace"), digest_size=12).hexdigest()


class Target(NamedTuple):
    """What a training label tells: an index into `POLARITIES`, and 1 for a forecast."""

    polarity: int
    forecast: int


_TARGETS = {
    "good": Target(2, 0),
    "good-uncertain": Target(2, 1),
    "neutral": Target(1, UNKNOWN),
    "bad-uncertain": Target(0, 1),
    "bad": Target(0, 0),
    "positive": Target(2, UNKNOWN),
    "bullish": Target(2, UNKNOWN),
    "negative": Target(0, UNKNOWN),
    "bearish": Target(0, UNKNOWN),
    "fact": Target(UNKNOWN, 0),
    "forecast": Target(UNKNOWN, 1),
}


def parse_label(label: str) -> Target:
    """Read a label in any letter case and punctuation, such as "GOOD, UNCERTAIN"."""
    try:
        return _TARGETS["-".join(re.findall(r"[^\W_]+", label.lower()))]
    except KeyError:
        raise ValueError(f"{label!r} is not a label: use one of {', '.join(_TARGETS)}") from None


def parse_labels(labels: list[str]) -> list[Target]:
    """Read a set of labels. With no uncertain class among them, good and bad are polarities."""
    targets = [parse_label(label) for label in labels]
    if any(target.forecast == 1 or target.polarity == UNKNOWN for target in targets):
        return targets
    return [target._replace(forecast=UNKNOWN) for target in targets]

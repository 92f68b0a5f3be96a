"""Reads figures as accountants and reporters write them: "$1.2B", "45 cents", "$(0.45)"."""

import re
from math import nan

from adsum_agents.goodnews.lexicon import SCALES

_CENT = 0.01
_UNITS = {**SCALES, **dict.fromkeys(("cents", "cent", "cts", "ct", "c", "pence", "p"), _CENT)}
_MONEY = r"(?:[$€£¥₹]|\b(?:EUR|USD|GBP|SEK|CHF|Rs\.?))"
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))| ")
_SIGNS = frozenset("-−–(")
_NEGATIVE = re.compile(rf"(?:[ ($][-−–]{_MONEY}?|{_MONEY} ?\(|\b(?:of|to|was|from|with) \(\$)\.?\Z")
_IS_MONEY = re.compile(rf"{_MONEY} ?\(?\.?\Z")
_UNIT = re.compile(r"\)?\s*([a-zA-Z]+)")


def _number(digits: str) -> float:
    if "," in digits or " " in digits:
        digits = _THOUSANDS.sub("", digits).replace(",", ".")
    try:
        return float(digits)
    except ValueError:
        return nan


def _amount(text: str, start: int, end: int) -> tuple[float, float]:
    """The number, and its scale (a million, say) or 0 if it names none."""
    lead = text[start - 5 : start]
    value = _number(text[start - lead.endswith(("$.", " .")) : end])
    if not _SIGNS.isdisjoint(lead) and _NEGATIVE.search(text, start - 8, start):
        value = -value
    unit = _UNIT.match(text, end)
    return value, _UNITS.get(unit[1].lower(), 0) if unit else 0


def _borrowed(text: str, start: int, value: float, scale: float) -> float:
    """The scale of a bare number beside one that has a scale: "from 5.1 to 3.2 million"."""
    if scale == _CENT:
        is_whole = value.is_integer() and not _IS_MONEY.search(text, start - 8, start)
        return scale if is_whole else 1
    return scale if scale and abs(value) < 1e4 else 1


def amounts(
    text: str, start: int, end: int, other_start: int, other_end: int
) -> tuple[float, float]:
    """The values of two numbers that are compared, given where each stands in the text."""
    one, scale = _amount(text, start, end)
    other, other_scale = _amount(text, other_start, other_end)
    return (
        one * (scale or _borrowed(text, start, one, other_scale)),
        other * (other_scale or _borrowed(text, other_start, other, scale)),
    )

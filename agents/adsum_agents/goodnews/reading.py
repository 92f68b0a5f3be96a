"""Finds what a sentence asserts: what moved which way, what is denied, and what is foreseen."""

import re
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache
from typing import NamedTuple

import numpy as np

from adsum_agents.goodnews import lexicon
from adsum_agents.goodnews.lexicon import Role
from adsum_agents.goodnews.tokens import Floats, Indexes, Mask, Tokens, firsts

_NEGATION_REACH = 5
_MEASURES = (Role.BENEFIT, Role.PROFIT, Role.BURDEN, Role.LOSS)
_BREAKS = (Role.BUT, Role.DESPITE, Role.BECAUSE, Role.STOP)
_SCALE_WORDS = " ".join(lexicon.SCALES)
_SCALE_OF = np.array([*lexicon.SCALES.values(), 0])
_NO_EVENTS = (np.empty(0, np.intp),) * 4
_PROJECTED = (*_MEASURES, Role.FILLER, Role.NUMBER, Role.PERIOD, Role.UP, Role.DOWN)
_FALLING_SHORT = """than below miss missed misses missing short line met meets matched lag lags
    lagged lagging ahead top past within outperformed outperforming comparing"""
_BEFORE_MONTH = "in of on since until from to by april january 0"
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))| ")


class Event(IntEnum):
    """Models store keys made from these numbers, so add new events at the end."""

    MOVE = 0
    """A measure moved: "loss narrowed"."""
    BARE_MOVE = auto()
    """Something unnamed moved: "Acme jumps"."""
    FAINT_MOVE = auto()
    COMPARISON = auto()
    """Two figures: "from 5.1 to 3.2 million"."""
    VERDICT = auto()
    TONE = auto()
    RESULT = auto()
    """A profit or a loss, with no word on its direction."""
    DEAL = auto()


class Events(NamedTuple):
    """`at` is the token that makes each event, and `partner` the other end of its phrase."""

    kind: Indexes
    sign: Indexes
    at: Indexes
    partner: Indexes


@cache
def _members(wanted: tuple[Role, ...]) -> Mask:
    return np.isin(np.arange(len(Role)), wanted)


def among(role: Indexes, *wanted: Role) -> Mask:
    """Which tokens play one of the wanted roles."""
    return _members(wanted).take(role)


@dataclass(slots=True)
class Reading:
    """Tokens with their roles and clauses."""

    tokens: Tokens
    role: Indexes
    starts_term: Mask
    """The first tokens of two-word terms."""
    clause: Indexes
    opener: Indexes
    """The role of the word that opened each token's clause."""
    denier: Indexes
    """The negation that governs each token, or -1."""

    def before(self, marked: Mask, at: Indexes, scope: Indexes, reach: int) -> Indexes:
        """The nearest marked token before each of `at`, in the same scope, or -1."""
        places = np.concatenate(([-1], np.flatnonzero(marked)))
        found = places[np.searchsorted(places, at) - 1]
        return np.where((scope[found] == scope[at]) & (at - found <= reach), found, -1)

    def after(self, marked: Mask, at: Indexes, scope: Indexes, reach: int) -> Indexes:
        """The nearest marked token after each of `at`, in the same scope, or -1."""
        places = np.flatnonzero(marked)
        found = np.append(places, -1)[np.searchsorted(places, at, "right")]
        return np.where((scope[found] == scope[at]) & (found - at <= reach), found, -1)


def read(tokens: Tokens) -> Reading:
    """Give the tokens their roles, clauses and negations."""
    role, starts_term = lexicon.roles(tokens)
    opens = among(role, *_BREAKS) | firsts(tokens.row)
    commas = np.flatnonzero(role == Role.COMMA)
    opened_by = role[opens][np.cumsum(opens)[commas] - 1]
    opens[commas[among(opened_by, Role.DESPITE, Role.BECAUSE)]] = True
    clause = np.cumsum(opens) - 1
    denier = np.full(len(role), -1)
    negations = reached = np.flatnonzero(role == Role.NEGATION)
    ends = opens | among(role, Role.COMMA, Role.END)
    for _ in range(_NEGATION_REACH):
        if not len(reached):
            break
        going = ~ends[reached + 1]
        negations, reached = negations[going], reached[going] + 1
        denier[reached] = negations
    return Reading(tokens, role, starts_term, clause, role[opens][clause], denier)


def _measures(reading: Reading) -> Mask:
    """The head of each measure: "costs" in "production costs", "cost" in "cost of sales"."""
    role, row = reading.role, reading.tokens.row
    measure = among(role, *_MEASURES)
    head = measure.copy()
    head[:-1] &= ~measure[1:]
    owned = among(role[:-2], Role.BURDEN, Role.LOSS) & (role[1:-1] == Role.OF)
    head[2:] &= ~owned
    at = np.flatnonzero(head)
    asides = reading.before(measure | (role == Role.ASIDE), at, row, 4)
    head[at[(asides >= 0) & (role[asides] == Role.ASIDE)]] = False
    return head


def _worth(reading: Reading, measure: Indexes) -> Indexes:
    """-1 where less of the measure is better, otherwise 1."""
    return np.where((measure >= 0) & among(reading.role[measure], Role.BURDEN, Role.LOSS), -1, 1)


def _moves(reading: Reading, measures: Mask) -> Events:
    """Each word of direction with what it moves: its object if it has one, else its subject."""
    role, clause = reading.role, reading.clause
    moving = among(role, Role.UP, Role.DOWN, Role.EXPAND, Role.LESSEN, Role.EXCEED)
    at = np.flatnonzero(moving)
    fences = among(role, Role.LINK, Role.TO, Role.FROM, Role.COMMA, Role.OPEN) | moving
    following = reading.after(measures | fences, at, clause, 5)
    preceding = reading.before(measures, at, clause, 25)
    has_object = (following >= 0) & measures[following] & ((preceding < 0) | (preceding != at - 1))
    measure = np.where(has_object, following, preceding)
    outlook = reading.after(role == Role.OUTLOOK, at, clause, 4)
    measure = np.where(measure >= 0, measure, outlook)
    sign = np.where(among(role[at], Role.DOWN, Role.LESSEN), -1, 1) * _worth(reading, measure)
    faint = among(role[at], Role.EXPAND, Role.LESSEN, Role.EXCEED)
    kind = np.where(measure >= 0, Event.MOVE, np.where(faint, Event.FAINT_MOVE, Event.BARE_MOVE))
    return Events(kind, sign, at, np.where(measure >= 0, measure, at))


def _number(digits: str) -> float:
    try:
        return float(digits)
    except ValueError:
        digits = _THOUSANDS.sub("", digits).replace(",", ".")
        return float(digits) if digits.replace(".", "", 1).isdecimal() else np.nan


def _amounts(reading: Reading, at: Indexes) -> tuple[Floats, Floats]:
    """The value of each number, and its scale (a million, say) or 0 if none is given."""
    tokens, text = reading.tokens, reading.tokens.text
    spans = zip(tokens.start[at].tolist(), tokens.end[at].tolist(), strict=True)
    values = [
        -_number(text[a:b]) if text[a - 1] in "-−" and text[a - 2] in " (" else _number(text[a:b])
        for a, b in spans
    ]
    scale = _SCALE_OF[lexicon.places(tokens.word[at + 1], _SCALE_WORDS)]
    return np.clip(values, -1e30, 1e30), scale


def _figures(reading: Reading) -> Mask:
    """The numbers that are amounts: not dates, and not conversions to another currency."""
    tokens, role = reading.tokens, reading.role
    at = np.flatnonzero(tokens.is_number)
    before, after = role[at - 1], role[at + 1]
    has_unit = among(after, Role.SCALE, Role.PERCENT, Role.CURRENCY) | (before == Role.CURRENCY)
    is_date = tokens.is_year[at] | among(before, Role.MONTH, Role.PERIOD) | among(after, Role.MONTH)
    bracket = reading.before(among(role, Role.OPEN, Role.CLOSE), at, tokens.row, 3)
    previous = reading.before(~among(role, Role.SCALE, Role.CURRENCY), at, tokens.row, 4)
    converted = (before == Role.CURRENCY) & (previous >= 0) & (role[previous + 1] == Role.SCALE)
    converted |= (bracket >= 0) & (role[bracket] == Role.OPEN)
    figures = np.zeros(len(role), bool)
    figures[at] = (has_unit | ~is_date) & ~converted
    return figures


def _comparisons(reading: Reading, measures: Mask) -> Events:
    """Pairs of an old and a new figure: "to 3 from 5", "from 5 to 3", "3, compared with 5"."""
    role, row = reading.role, reading.tokens.row
    pivot = np.flatnonzero(among(role, Role.FROM, Role.VERSUS))
    if not len(pivot):
        return Events(*_NO_EVENTS)
    figures = _figures(reading)
    old = reading.after(figures, pivot, row, 9)
    pivot, old = pivot[old >= 0], old[old >= 0]
    percent = np.append(role[1:] == Role.PERCENT, False)
    earlier = np.where(
        percent[old],
        reading.before(figures & percent, pivot, row, 30),
        reading.before(figures & ~percent, pivot, row, 30),
    )
    to = reading.after(role == Role.TO, old, row, 7)
    later = np.where(to >= 0, reading.after(figures, to, row, 5), -1)
    forward = (role[pivot] == Role.FROM) & (later >= 0)
    new = np.where(forward, later, earlier)
    pivot, old, new = pivot[new >= 0], old[new >= 0], new[new >= 0]

    subject = reading.before(measures, np.minimum(pivot, new), row, 40)
    worth = []
    for figure in (old, new):
        own = reading.before(measures, figure, row, 4)
        own = np.where(own > np.where(figure > pivot, pivot, -1), own, subject)
        worth.append(_worth(reading, own))
    (was, was_scale), (now, now_scale) = _amounts(reading, old), _amounts(reading, new)
    was *= np.where(was_scale > 0, was_scale, np.where(abs(was) < 1e4, now_scale, 1).clip(1))
    now *= np.where(now_scale > 0, now_scale, np.where(abs(now) < 1e4, was_scale, 1).clip(1))
    change = worth[1] * now - worth[0] * was
    sign = (change > 0).astype(np.intp) - (change < 0)
    kept = sign != 0
    return Events(np.full(kept.sum(), Event.COMPARISON), sign[kept], new[kept], old[kept])


def _swings(reading: Reading, has_figures: Mask) -> Events:
    """A change of sign that is told without figures: "swung to a profit from a loss"."""
    role, row = reading.role, reading.tokens.row
    results = among(role, Role.PROFIT, Role.LOSS)
    pivot = np.flatnonzero(among(role, Role.FROM, Role.VERSUS) & ~has_figures[row])
    if not len(pivot):
        return Events(*_NO_EVENTS)
    old = reading.after(results, pivot, row, 5)
    earlier, later = reading.before(results, pivot, row, 12), reading.after(results, old, row, 5)
    new = np.where(earlier >= 0, earlier, later)
    kept = (old >= 0) & (new >= 0) & (role[old] != role[new])
    old, new = old[kept], new[kept]
    return Events(np.full(len(new), Event.COMPARISON), _worth(reading, new), new, old)


_STATED = {
    Role.GOOD: (Event.VERDICT, 1),
    Role.BAD: (Event.VERDICT, -1),
    Role.PRAISE: (Event.TONE, 1),
    Role.WORRY: (Event.TONE, -1),
    Role.PROFIT: (Event.RESULT, 1),
    Role.LOSS: (Event.RESULT, -1),
    Role.DEAL: (Event.DEAL, 1),
}
_STATED_BY_ROLE = np.array([_STATED.get(role, (0, 0)) for role in Role])


def events(reading: Reading) -> Events:
    """Everything in the texts that is good or bad in itself, before negation."""
    measures = _measures(reading)
    moves, comparisons = _moves(reading, measures), _comparisons(reading, measures)
    row = reading.tokens.row
    stated = among(reading.role, *_STATED)
    stated[moves.partner] = False
    has_figures = np.zeros(len(reading.tokens.offsets), bool)
    has_figures[row[comparisons.at]] = True
    swings = _swings(reading, has_figures)
    stated[swings.at] = stated[swings.partner] = False
    at = np.flatnonzero(stated)
    at = at[~(has_figures[row[at]] & among(reading.role[at], Role.PROFIT, Role.LOSS))]
    kind, sign = _STATED_BY_ROLE[reading.role[at]].T
    subject = reading.before(measures, at, reading.clause, 3)
    words = Events(kind, sign, at, np.where((subject >= 0) & (kind == Event.VERDICT), subject, at))
    return Events(*map(np.concatenate, zip(moves, comparisons, swings, words, strict=True)))


def forecast_cues(reading: Reading) -> Indexes:
    """Words about the future, less those in "beat forecasts" and "lower than expected"."""
    role, tokens = reading.role, reading.tokens
    at = np.flatnonzero(among(role, Role.PREDICT, Role.OUTLOOK, Role.MAY, Role.WILL, Role.INTEND))
    if not len(at):
        return at
    near = np.maximum(at[:, None] - np.arange(1, 7), 0)
    looks_back = among(role[near], Role.EXCEED, Role.VERSUS) | _is(reading, near, _FALLING_SHORT)
    settled = (looks_back & (reading.clause[near] == reading.clause[at, None])).any(axis=1)
    settled |= (role[at - 1] == Role.BECAUSE) & tokens.is_past[at]
    settled &= among(role[at], Role.PREDICT, Role.OUTLOOK)
    noun = _is(reading, at, "projects") & ~among(role[at + 1], *_PROJECTED)
    dated = _is(reading, at - 1, _BEFORE_MONTH) | tokens.is_number[at + 1]
    cues: Indexes = at[~(settled | noun | (_is(reading, at, "may") & dated))]
    return cues


def _is(reading: Reading, at: Indexes, words: str) -> Mask:
    return lexicon.places(reading.tokens.word[at].ravel(), words).reshape(at.shape) >= 0

"""Finds what a sentence asserts: what moved which way, and what is good or bad in itself."""

from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from adsum_agents.goodnews.amounts import amounts
from adsum_agents.goodnews.keys import Indexes, Mask, where
from adsum_agents.goodnews.lexicon import Role, among, is_one_of
from adsum_agents.goodnews.reading import MEASURES, Reading, after, before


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
    is_good: Mask
    at: Indexes
    partner: Indexes


_MOVES = {
    Role.UP: Event.BARE_MOVE,
    Role.DOWN: Event.BARE_MOVE,
    Role.EXPAND: Event.FAINT_MOVE,
    Role.LESSEN: Event.FAINT_MOVE,
    Role.EXCEED: Event.FAINT_MOVE,
}
_STATED = {
    Role.GOOD: Event.VERDICT,
    Role.BAD: Event.VERDICT,
    Role.PRAISE: Event.TONE,
    Role.WORRY: Event.TONE,
    Role.PROFIT: Event.RESULT,
    Role.LOSS: Event.RESULT,
    Role.DEAL: Event.DEAL,
}
_EVENT_OF = np.array([(_MOVES | _STATED).get(role, 0) for role in Role])
_UNWELCOME = (Role.BURDEN, Role.LOSS)
_UNITS = (Role.SCALE, Role.PERCENT, Role.CURRENCY)
_FENCES = (*_MOVES, Role.LINK, Role.TO, Role.FROM, Role.COMMA, Role.OPEN)
_BEFORE_MINUS = (Role.CURRENCY, Role.OF, Role.TO, Role.FROM, Role.LINK, Role.WAS)
_COMPARISON = np.array([Event.COMPARISON.value])

# A search that finds nothing gives -1. That is the last text's end mark, which plays no other role.


def _measures(reading: Reading) -> Mask:
    """The head of each measure: "costs" in "production costs", "cost" in "cost of sales"."""
    role = reading.role
    measure = among(role, *MEASURES)
    head = measure.copy()
    head[:-1] &= ~measure[1:]
    head[2:] &= ~(among(role[:-2], *_UNWELCOME) & among(role[1:-1], Role.OF))
    aside = among(role, Role.ASIDE)
    if len(where(aside)):
        at = where(head)
        head[at[aside[before(measure | aside, at, reading.tokens.row, 4)]]] = False
    return head


def _moves(reading: Reading, measures: Mask, at: Indexes) -> Events:
    """Each word of direction with what it moves: its object if it has one, else its subject."""
    role, clause = reading.role, reading.clause
    following = after(measures | among(role, *_FENCES), at, clause, 5)
    measure = before(measures, at, clause, 25)
    has_object = measures[following] & ((measure < 0) | (measure != at - 1))
    measure[has_object] = following[has_object]
    if len(bare := where(measure < 0)):
        outlook = among(role, Role.OUTLOOK)
        cues = where(among(role, Role.PREDICT))
        outlook[cues] = is_one_of(reading.tokens.word[cues], "forecast forecasts")
        measure[bare] = after(outlook, at[bare], clause, 4)
    is_good = among(role[at], Role.DOWN, Role.LESSEN) == among(role[measure], *_UNWELCOME)
    is_bare = measure < 0
    return Events(_EVENT_OF[role[at]] * is_bare, is_good, at, np.where(is_bare, at, measure))


def _figures(reading: Reading) -> tuple[Mask, Mask]:
    """The numbers that are neither dates nor conversions, and those among them with a unit."""
    tokens, role = reading.tokens, reading.role
    at = where(tokens.is_number)
    left, right = role[at - 1], role[at + 1]
    is_money = among(left, Role.CURRENCY)
    has_unit = among(right, *_UNITS) | is_money
    is_date = tokens.are_years(at) | among(left, Role.MONTH, Role.PERIOD) | among(right, Role.MONTH)
    # A bracket holds an aside, unless it stands for a minus: "EPS of $(0.45)", "EPS of ($0.45)".
    bracket = before(among(role, Role.OPEN, Role.CLOSE), at, tokens.row, 3)
    is_minus = among(right, Role.CLOSE) & among(role[bracket - 1], *_BEFORE_MINUS)
    previous = before(~among(role, Role.SCALE, Role.CURRENCY), at, tokens.row, 4)
    converted = is_money & (previous >= 0) & among(role[previous + 1], Role.SCALE)
    converted |= among(role[bracket], Role.OPEN) & ~is_minus
    figures, measured = np.zeros((2, len(role)), bool)
    figures[at], measured[at] = (has_unit | ~is_date) & ~converted, has_unit
    return figures, measured


def _pairs(reading: Reading, figures: Mask, pivot: Indexes) -> tuple[Indexes, Indexes]:
    """An old and a new figure, or -1: "to 3 from 5", "from 5 to 3", "3, compared with 5"."""
    role, row = reading.role, reading.tokens.row
    old = after(figures, pivot, row, 9)
    percent = figures & among(np.concatenate((role[1:], role[:1])), Role.PERCENT)
    new = before(figures ^ percent, pivot, row, 30)
    if len(rates := where(percent[old])):
        new[rates] = before(percent, pivot[rates], row, 30)
    if len(totals := where(among(role[old + 1] * (old >= 0), Role.SCALE))):
        # "7 million, or 71 cents a share, against 4 million" compares the millions.
        word, near = reading.tokens.word, new[totals]
        totals = totals[is_one_of(word[near - 1], "or") | is_one_of(word[near - 2], "or")]
        new[totals] = before(figures ^ percent, new[totals], row, 8)
    to = after(among(role, Role.TO), old, row, 7)
    if len(spans := where(among(role[pivot], Role.FROM) & (to >= 0))):
        later = after(figures, to[spans], row, 5)
        new[spans] = np.where(later >= 0, later, new[spans])
    return old, new


def _comparisons(reading: Reading, measures: Mask, pivot: Indexes) -> Events:
    """Two figures of one measure. A bare "from 9 to 11" may be hours or addresses."""
    tokens, role, row = reading.tokens, reading.role, reading.tokens.row
    figures, measured = _figures(reading)
    old, new = _pairs(reading, figures, pivot)
    kept = where((old >= 0) & (new >= 0))
    pivot, both = pivot[kept], np.array((old[kept], new[kept]))
    old, new = both
    subject = before(measures, np.minimum(pivot, new), row, 40)
    own = before(measures, both, row, 4)
    what = role[np.where(own > np.where(both > pivot, pivot, -1), own, subject)]
    spans = tokens.start[old], tokens.end[old], tokens.start[new], tokens.end[new]
    values = [amounts(tokens.text, *span) for span in np.array(spans).T.tolist()]
    value = np.array(values).reshape(-1, 2).T
    value = np.where(among(what, Role.LOSS), abs(value), value)
    was, now = np.where(among(what, *_UNWELCOME), -value, value)
    counts = (subject >= 0) | measured[old] | measured[new] | among(role[pivot], Role.VERSUS)
    if len(bare := where(~counts)):
        counts[bare] = before(among(role, *_MOVES), pivot[bare], row, 12) >= 0
    kept = where(counts & ((now > was) | (now < was)))
    return Events(_COMPARISON.repeat(len(kept)), (now > was)[kept], new[kept], old[kept])


def _swings(reading: Reading, pivot: Indexes) -> Events:
    """A change of sign that is told without figures: "swung to a profit from a loss"."""
    role, row = reading.role, reading.tokens.row
    results = among(role, Role.PROFIT, Role.LOSS)
    old = after(results, pivot, row, 5)
    earlier, later = before(results, pivot, row, 12), after(results, old, row, 5)
    new = np.where(earlier >= 0, earlier, later)
    kept = where((old >= 0) & (new >= 0) & (role[old] != role[new]))
    old, new = old[kept], new[kept]
    return Events(_COMPARISON.repeat(len(new)), among(role[new], Role.PROFIT), new, old)


def _found(reading: Reading) -> Iterator[Events]:
    role, row = reading.role, reading.tokens.row
    measures, stated = _measures(reading), among(role, *_STATED)
    if len(at := where(among(role, *_MOVES))):
        yield (moves := _moves(reading, measures, at))
        stated[moves.partner] = False
    if len(pivot := where(among(role, Role.FROM, Role.VERSUS))):
        has_figures = np.zeros(len(reading.tokens.offsets), bool)
        if len(where(reading.tokens.is_number)):
            yield (comparisons := _comparisons(reading, measures, pivot))
            has_figures[row[comparisons.at]] = True
        results = where(among(role, Role.PROFIT, Role.LOSS))
        stated[results[has_figures[row[results]]]] = False
        if len(results) and len(pivot := pivot[~has_figures[row[pivot]]]):
            yield (swings := _swings(reading, pivot))
            stated[swings.at] = stated[swings.partner] = False
    at = where(stated)
    role, partner = role[at], at.copy()
    if len(verdicts := where(among(role, Role.GOOD, Role.BAD))):
        subject = before(measures, at[verdicts], reading.clause, 3)
        partner[verdicts] = np.where(subject >= 0, subject, at[verdicts])
    yield Events(_EVENT_OF[role], ~among(role, Role.BAD, Role.WORRY, Role.LOSS), at, partner)


def events(reading: Reading) -> Events:
    """Everything in the texts that is good or bad in itself, before negation."""
    found = list(_found(reading))
    return Events(*map(np.concatenate, zip(*found, strict=True))) if found[1:] else found[0]

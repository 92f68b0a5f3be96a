"""Gives the words of a sentence their roles, clauses and negations, and finds what is foreseen."""

from dataclasses import dataclass

import numpy as np

from adsum_agents.goodnews import lexicon
from adsum_agents.goodnews.keys import Indexes, Mask, firsts, where
from adsum_agents.goodnews.lexicon import Role, among, is_one_of
from adsum_agents.goodnews.tokens import Tokens

MEASURES = (Role.BENEFIT, Role.PROFIT, Role.BURDEN, Role.LOSS)

_NOWHERE = np.array([-1])
_NEGATION_REACH = np.arange(1, 6)
_LOOK_BACK = np.arange(1, 7)
_BREAKS = (Role.BUT, Role.DESPITE, Role.BECAUSE, Role.STOP)
_PROJECTED = (*MEASURES, Role.FILLER, Role.NUMBER, Role.PERIOD, Role.UP, Role.DOWN)
_FALLING_SHORT = """than below miss missed misses missing short line met meets matched lag lags
    lagged lagging ahead top past within outperformed outperforming comparing"""
_BEFORE_MONTH = "in of on since until from to by april january 0"
_RECORDS = "higher lower better worse stronger weaker greater so"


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


def before(marked: Mask, at: Indexes, scope: Indexes, reach: int) -> Indexes:
    """The nearest marked token before each of `at`, in the same scope, or -1."""
    places = where(marked)
    found = np.concatenate((_NOWHERE, places))[places.searchsorted(at)]
    found[(scope[found] != scope[at]) | (at - found > reach)] = -1
    return found


def after(marked: Mask, at: Indexes, scope: Indexes, reach: int) -> Indexes:
    """The nearest marked token after each of `at`, in the same scope, or -1."""
    places = where(marked)
    found = np.concatenate((places, _NOWHERE))[places.searchsorted(at, "right")]
    found[(scope[found] != scope[at]) | (found - at > reach)] = -1
    return found


def _deniers(tokens: Tokens, role: Indexes, opens: Mask) -> Indexes:
    """A negation reaches a few words into its clause. "Never been higher" denies nothing."""
    denier = _NOWHERE.repeat(len(role))
    at = where(among(role, Role.NEGATION))
    if len(at):
        ahead = np.minimum(at[:, None] + _NEGATION_REACH, len(role) - 1)
        is_record = is_one_of(tokens.word[at], "never") & is_one_of(
            tokens.word[ahead[:, 1]], _RECORDS
        )
        stops = opens[ahead] | among(role[ahead], Role.COMMA, Role.END) | is_record[:, None]
        negation, step = (stops.cumsum(axis=1) == 0).nonzero()
        denier[ahead[negation, step]] = at[negation]
    return denier


def read(tokens: Tokens) -> Reading:
    """Give the tokens their roles, clauses and negations."""
    role, starts_term = lexicon.roles(tokens)
    opens = among(role, *_BREAKS) | firsts(tokens.row)
    if len(commas := where(among(role, Role.COMMA))):
        starts = where(opens)
        opened_by = role[starts[starts.searchsorted(commas) - 1]]
        opens[commas[among(opened_by, Role.DESPITE, Role.BECAUSE)]] = True
    clause = opens.cumsum() - 1
    opener = role[where(opens)][clause]
    return Reading(tokens, role, starts_term, clause, opener, _deniers(tokens, role, opens))


def forecast_cues(reading: Reading) -> Indexes:
    """Words about the future, less those in "beat forecasts" and "lower than expected"."""
    role, tokens, word = reading.role, reading.tokens, reading.tokens.word
    at = where(among(role, Role.PREDICT, Role.OUTLOOK, Role.MAY, Role.WILL, Role.INTEND))
    if not len(at):
        return at
    near = np.maximum(at[:, None] - _LOOK_BACK, 0)
    looks_back = among(role[near], Role.EXCEED, Role.VERSUS) | is_one_of(word[near], _FALLING_SHORT)
    settled = (looks_back & (reading.clause[near] == reading.clause[at, None])).any(axis=1)
    settled |= among(role[at - 1], Role.BECAUSE) & tokens.is_past[at]
    settled &= among(role[at], Role.PREDICT, Role.OUTLOOK)
    noun = is_one_of(word[at], "projects") & ~among(role[at + 1], *_PROJECTED)
    dated = is_one_of(word[at - 1], _BEFORE_MONTH) | tokens.is_number[at + 1]
    cues: Indexes = at[~(settled | noun | (is_one_of(word[at], "may") & dated))]
    return cues

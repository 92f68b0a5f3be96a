"""Lists the experts that may vote on each text: words, co-located phrases and events."""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from functools import cache
from typing import NamedTuple

import numpy as np

from adsum_agents.goodnews.events import Event, Events, events
from adsum_agents.goodnews.keys import Floats, Indexes, Keys, firsts, mix, where
from adsum_agents.goodnews.lexicon import Role, among, is_one_of
from adsum_agents.goodnews.reading import Reading, after, before, forecast_cues, read
from adsum_agents.goodnews.tokens import tokenize

_PAIR_VOICES = (0.3, 0.25)
"""How loudly a pair of words votes with no content word between them, and with one."""
_NEWS = tuple(role for role in Role if Role.UP <= role <= Role.WORRY)
_IRREGULAR_PAST = "rose fell grew won lost sank slid shrank leapt"
_SKIPPED = (
    Role.FILLER,
    Role.COMMA,
    Role.OPEN,
    Role.CLOSE,
    Role.CURRENCY,
    Role.SCALE,
    Role.OF,
    Role.END,
)
_COUNTED = tuple(role for role in Role if role not in _SKIPPED)
_KNOWN = tuple(role for role in Role if role not in (Role.WORD, Role.GLUE))
_CONJUNCTION = np.array([role * (role in (Role.BUT, Role.DESPITE, Role.BECAUSE)) for role in Role])
"""By the word that opens a clause: its role if it is a conjunction, otherwise 0."""


class Kind(IntEnum):
    """Models store keys made from these numbers, so add new kinds at the end."""

    WORD = 0
    PAIR = auto()
    ROLE = auto()
    ROLE_PAIR = auto()
    EVENT = auto()
    EVENT_IN_CLAUSE = auto()
    LEADING_EVENT = auto()
    OWNED_EVENT = auto()
    CUE = auto()
    CUE_WORD = auto()
    PAST_EVENT = auto()
    CUE_NEIGHBOUR = auto()


class Votes(NamedTuple):
    """Occurrences of experts of one kind. Each spans the tokens from `at` to `partner`."""

    kind: Kind
    key: Keys
    voice: Floats
    at: Indexes
    partner: Indexes


@cache
def _keys(kind: Kind) -> Keys:
    return mix(np.arange(1, 4 * len(Role) + 1, dtype=np.uint64), int(kind))


def key_of(kind: Kind, code: Indexes) -> Keys:
    """The keys of experts that are told apart by a small number."""
    return _keys(kind)[code]


def _pairs(keys: Keys, at: Indexes, row: Indexes, gap: int) -> tuple[Keys, Indexes, Indexes]:
    same = where(row[gap:] == row[:-gap])
    return mix(keys[:-gap], keys[gap:])[same], at[same], at[gap:][same]


def _shared(row: Indexes) -> Floats:
    """Voices that grow only with the square root of their number in a text."""
    return np.bincount(row)[row].astype(np.float64) ** -0.5


def _phrases(reading: Reading, found: Events) -> Iterator[Votes]:
    """Words and roles, alone and in pairs. Under negation a word is another expert.

    So it is where it moves a burden: "rose" learns nothing from "costs rose".
    """
    tokens, role = reading.tokens, reading.role
    state = (reading.denier >= 0).astype(np.intp)
    if len(burdens := where(among(role[found.partner], Role.BURDEN, Role.LOSS))):
        reverses = burdens[found.kind[burdens] == Event.MOVE.value]
        state[found.at[reverses]] |= 2
        state[found.partner[reverses]] |= 2
    at = where(among(role, *_COUNTED))
    row, role, state, stem = tokens.row[at], role[at], state[at], tokens.stem[at]
    voice = np.sqrt(16 / (np.bincount(row, minlength=len(tokens.offsets)) + 4))[tokens.row]
    stem[among(role, Role.MONTH)] = 1
    words = mix(stem, state.view(np.uint64))
    yield Votes(Kind.WORD, words, 0.5 * voice[at], at, at)
    for gap, loudness in enumerate(_PAIR_VOICES, 1):
        keys, first, second = _pairs(words, at, row, gap)
        yield Votes(Kind.PAIR, keys, loudness * voice[first], first, second)
    known = where(among(role, *_KNOWN))
    at, roles = at[known], key_of(Kind.ROLE, role[known] * 4 + state[known])
    yield Votes(Kind.ROLE, roles, 0.3 * voice[at], at, at)
    keys, first, _ = _pairs(roles, at, row[known], 1)
    yield Votes(Kind.ROLE_PAIR, keys, 0.15 * voice[first], first, first)


def _assertions(reading: Reading, found: Events) -> Iterator[Votes]:
    """Events by kind, by the clause that holds them, and by the company that they follow."""
    if not len(found.at):
        return
    tokens, role = reading.tokens, reading.role
    at, partner, row = found.at, found.partner, tokens.row[found.at]
    voice = _shared(row)
    denied = reading.denier[at] >= 0
    code = found.kind * 4 + found.is_good * 2 + denied
    yield Votes(Kind.EVENT, key_of(Kind.EVENT, code), voice, at, partner)

    good, opener = (found.is_good ^ denied).astype(np.intp), _CONJUNCTION[reading.opener[at]]
    keys = key_of(Kind.EVENT_IN_CLAUSE, opener * 2 + good)
    yield Votes(Kind.EVENT_IN_CLAUSE, keys, 0.5 * voice, at, partner)

    if len(firm := where((found.kind <= Event.VERDICT.value) & ~among(opener, Role.DESPITE))):
        firm = firm[at[firm].argsort(kind="stable")]
        lead = firm[firsts(row[firm])]
        verb, once = at[lead], np.ones(len(lead))
        keys = key_of(Kind.LEADING_EVENT, good[lead])
        yield Votes(Kind.LEADING_EVENT, keys, 0.7 * once, verb, partner[lead])

        is_past = tokens.is_past[verb] | is_one_of(tokens.word[verb], _IRREGULAR_PAST)
        past = where(is_past & (opener[lead] == 0))
        keys = key_of(Kind.PAST_EVENT, past * 0)
        yield Votes(Kind.PAST_EVENT, keys, 0.3 * once[past], verb[past], partner[lead[past]])

    companies = among(role, Role.THIS_COMPANY, Role.OTHER_COMPANY)
    if len(where(companies)):
        owners = np.array([find(companies, at, tokens.row, 40) for find in (before, after)])
        # "A downgraded by B" and "A cut to hold at B" are B's doing.
        passive = (owners.min(axis=0) >= 0) & is_one_of(tokens.word[owners[1] - 1], "by at")
        for side, owner in enumerate(np.where(passive, owners[::-1], owners)):
            owned = where(owner >= 0)
            keys = key_of(Kind.OWNED_EVENT, (role[owner] * 4 + side * 2 + good)[owned])
            yield Votes(Kind.OWNED_EVENT, keys, voice[owned], at[owned], partner[owned])
            keys = mix(keys, tokens.stem[at[owned]])
            yield Votes(Kind.OWNED_EVENT, keys, 0.5 * voice[owned], at[owned], partner[owned])


def _outlook(reading: Reading) -> Iterator[Votes]:
    """Words about the future. In "rose after it raised its forecast", the cue is an aside.

    In "will move its office" it is idle: nothing near it can be good or bad.
    """
    at = forecast_cues(reading)
    if not len(at):
        return
    aside = among(reading.opener[at], Role.BECAUSE, Role.DESPITE)
    row, word = reading.tokens.row[at], reading.tokens.word
    voice = 0.5 * _shared(row)
    for side in (-1, 1):
        keys = mix(key_of(Kind.CUE_NEIGHBOUR, reading.role[at] * 3 + side), word[at + side])
        yield Votes(Kind.CUE_NEIGHBOUR, keys, voice, at, at)
    news = among(reading.role, *_NEWS)
    nearest = (find(news, at, reading.tokens.row, 10) for find in (before, after))
    idle = np.maximum(*nearest) < 0
    yield Votes(Kind.CUE, key_of(Kind.CUE, reading.role[at] * 4 + idle * 2 + aside), voice, at, at)
    yield Votes(Kind.CUE_WORD, mix(word[at], int(Kind.CUE_WORD)), voice, at, at)


def ballot(texts: Sequence[str]) -> tuple[Reading, list[Votes]]:
    """Read the texts, and list every vote that could be cast on them."""
    reading = read(tokenize(texts))
    found = events(reading)
    return reading, [*_phrases(reading, found), *_assertions(reading, found), *_outlook(reading)]

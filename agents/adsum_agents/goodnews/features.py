"""Lists the experts that may vote on each text: words, co-located phrases and events."""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from adsum_agents.goodnews.lexicon import Role, places
from adsum_agents.goodnews.reading import Event, Events, Reading, among, events, forecast_cues, read
from adsum_agents.goodnews.tokens import Floats, Indexes, Keys, firsts, mix, tokenize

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


def key_of(kind: Kind, code: Indexes) -> Keys:
    """The keys of experts that are told apart by a small number."""
    return mix(code.astype(np.uint64) + np.uint64(1), int(kind))


def _pairs(keys: Keys, at: Indexes, row: Indexes, gap: int) -> tuple[Keys, Indexes, Indexes]:
    same = np.flatnonzero(row[gap:] == row[:-gap])
    return mix(keys[:-gap], keys[gap:])[same], at[same], at[gap:][same]


def _shared(row: Indexes) -> Floats:
    """Voices that grow only with the square root of their number in a text."""
    return np.bincount(row)[row].astype(np.float64) ** -0.5


def _phrases(reading: Reading, found: Events) -> Iterator[Votes]:
    """Words and roles, alone and in pairs. Under negation a word is another expert.

    So it is where it moves a burden: "rose" learns nothing from "costs rose".
    """
    tokens, role = reading.tokens, reading.role
    state = (reading.denier >= 0).astype(np.uint64)
    reverses = (found.kind == Event.MOVE) & among(role[found.partner], Role.BURDEN, Role.LOSS)
    state[found.at[reverses]] |= np.uint64(2)
    state[found.partner[reverses]] |= np.uint64(2)
    at = np.flatnonzero(~among(role, *_SKIPPED))
    row, role, state = tokens.row[at], role[at], state[at]
    voice = np.sqrt(16 / (np.bincount(row, minlength=len(tokens.offsets)) + 4))[tokens.row]
    words = mix(np.where(role == Role.MONTH, np.uint64(1), tokens.stem[at]), state)
    yield Votes(Kind.WORD, words, 0.5 * voice[at], at, at)
    for gap, loudness in enumerate(_PAIR_VOICES, 1):
        keys, first, second = _pairs(words, at, row, gap)
        yield Votes(Kind.PAIR, keys, loudness * voice[first], first, second)
    known = np.flatnonzero(~among(role, Role.WORD, Role.GLUE))
    at, roles = at[known], key_of(Kind.ROLE, role[known] * 4 + state[known].astype(np.intp))
    yield Votes(Kind.ROLE, roles, 0.3 * voice[at], at, at)
    keys, first, _ = _pairs(roles, at, row[known], 1)
    yield Votes(Kind.ROLE_PAIR, keys, 0.15 * voice[first], first, first)


def _assertions(reading: Reading, found: Events) -> Iterator[Votes]:
    """Events by kind, by the clause that holds them, and by the company that they follow."""
    tokens, role = reading.tokens, reading.role
    at, partner, row = found.at, found.partner, tokens.row[found.at]
    voice = _shared(row)
    denied, good = reading.denier[at] >= 0, found.sign > 0
    code = found.kind * 4 + good * 2 + denied
    yield Votes(Kind.EVENT, key_of(Kind.EVENT, code), voice, at, partner)

    good ^= denied
    opener = reading.opener[at]
    opener = np.where(among(opener, Role.BUT, Role.DESPITE, Role.BECAUSE), opener, 0)
    keys = key_of(Kind.EVENT_IN_CLAUSE, opener * 2 + good)
    yield Votes(Kind.EVENT_IN_CLAUSE, keys, 0.5 * voice, at, partner)

    firm = np.flatnonzero((found.kind <= Event.VERDICT) & (opener != Role.DESPITE))
    firm = firm[np.argsort(at[firm], kind="stable")]
    lead = firm[firsts(row[firm])]
    keys = key_of(Kind.LEADING_EVENT, good[lead].astype(np.intp))
    yield Votes(Kind.LEADING_EVENT, keys, np.full(len(lead), 0.7), at[lead], partner[lead])

    is_past = tokens.is_past[at[lead]] | (places(tokens.word[at[lead]], _IRREGULAR_PAST) >= 0)
    past = lead[is_past & (opener[lead] == 0)]
    keys = key_of(Kind.PAST_EVENT, np.zeros_like(past))
    yield Votes(Kind.PAST_EVENT, keys, np.full(len(past), 0.3), at[past], partner[past])

    companies = among(role, Role.THIS_COMPANY, Role.OTHER_COMPANY)
    if companies.any():
        for side, find in enumerate((reading.before, reading.after)):
            owner = find(companies, at, tokens.row, 40)
            owned = np.flatnonzero(owner >= 0)
            keys = key_of(Kind.OWNED_EVENT, (role[owner] * 4 + side * 2 + good)[owned])
            yield Votes(Kind.OWNED_EVENT, keys, voice[owned], at[owned], partner[owned])
            keys = mix(keys, tokens.stem[at[owned]])
            yield Votes(Kind.OWNED_EVENT, keys, 0.5 * voice[owned], at[owned], partner[owned])


def _outlook(reading: Reading) -> Iterator[Votes]:
    """Words about the future. In "rose after it raised its forecast", the cue is an aside.

    In "will move its office" it is idle: nothing near it can be good or bad.
    """
    at = forecast_cues(reading)
    aside = among(reading.opener[at], Role.BECAUSE, Role.DESPITE)
    if not len(at):
        return
    row, word = reading.tokens.row[at], reading.tokens.word
    voice = 0.5 * _shared(row)
    for side in (-1, 1):
        keys = mix(key_of(Kind.CUE_NEIGHBOUR, reading.role[at] * 3 + side), word[at + side])
        yield Votes(Kind.CUE_NEIGHBOUR, keys, voice, at, at)
    news = among(reading.role, *_NEWS)
    nearest = (find(news, at, reading.tokens.row, 10) for find in (reading.before, reading.after))
    idle = np.maximum(*nearest) < 0
    yield Votes(Kind.CUE, key_of(Kind.CUE, reading.role[at] * 4 + idle * 2 + aside), voice, at, at)
    yield Votes(Kind.CUE_WORD, mix(word[at], int(Kind.CUE_WORD)), voice, at, at)


def ballot(texts: Sequence[str]) -> tuple[Reading, list[Votes]]:
    """Read the texts, and list every vote that could be cast on them."""
    reading = read(tokenize(texts))
    found = events(reading)
    return reading, [*_phrases(reading, found), *_assertions(reading, found), *_outlook(reading)]

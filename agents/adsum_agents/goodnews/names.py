"""Finds the names in a sentence: those of a watchlist, and others by their capitals."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from adsum_agents.goodnews.labels import main_name
from adsum_agents.goodnews.lexicon import Role, role_of

COMMON_WORDS = Path(__file__).with_name("model") / "common-words.txt"

_LEGAL_FORM = r"(?:inc|corp|corporation|co|ltd|limited|plc|oyj|oy|ab|ag|sa|nv|se|llc|group)"
_TRAILING_FORM = re.compile(rf"(?:,?\s+{_LEGAL_FORM}\.?)+$", re.IGNORECASE)
_WORD = re.compile(r"\$?[^\W\d_](?:[\w&]|[-.](?=[A-Z]))*")
_CAPITALISED = re.compile(
    r"(?<![\w$])(?:(?:UPDATE|WRAPUP) \d+-|(?:BRIEF|EXCLUSIVE|CORRECTED|REFILE|RPT)-)?"
    r"(\$?(?:[a-z]{1,2}(?=[A-Z])|(?<![.,])3(?=M\b))?[^\W\d_a-z](?:[\w&]|[-.](?=[A-Z]))*)"
)
"""A word with a capital, less the label that a news wire puts before a headline."""
_LOWER_CASE_WORD = re.compile(r"(?<![\w$])[a-z]{4,}\b")
_TICKER = re.compile(r" ?[(<](?:\w+: ?)?\$?[A-Z][A-Z.\d]*[)>]")
_TITLES = "CEO|CFO|Chairman|Chairwoman|President|Executive|Officer|Director|Analyst|Mr|Mrs|Ms|Dr"
_TITLE_BEFORE = re.compile(rf"\b(?:{_TITLES}|spokes(?:man|woman|person))\.?\s\Z", re.IGNORECASE)
_TITLE_AFTER = re.compile(
    rf",\s(?!whose)(?:[\w'’]+\s){{0,3}}(?:{_TITLES}|chief|head of)\b", re.IGNORECASE
)
_PIECE = re.compile(r"[\w\u0300-\u036f]+|[&+]")
_OF_NAMES = ("Bank", "Bancorp", "Corporation", "Company")
_MOVES = (Role.UP, Role.DOWN, Role.GOOD, Role.BAD)
_NEWS = (*_MOVES, Role.PRAISE, Role.WORRY)
_SWAYING = (*_NEWS, Role.OUTLOOK)
_NOT_COMPANIES = frozenset(
    """monday tuesday wednesday thursday friday saturday sunday ceo cfo chairman president chief
    executive mr mrs ms dr i u.s us usa uk u.k eu america american britain british europe european
    asia asian china chinese japan japanese india indian germany german france french finland
    finnish sweden swedish russia russian canada canadian swiss dutch italy italian spain spanish
    london york tokyo paris frankfurt helsinki reuters bloomberg ipo q1 q2 q3 q4 h1 h2 nasdaq nyse
    omx unlike""".split()  # noqa: SIM905
)


class Mention(NamedTuple):
    start: int
    end: int
    company: str
    wanted: bool


@cache
def _common_words() -> frozenset[str]:
    return frozenset(COMMON_WORDS.read_text(encoding="utf-8").split())


def _is_common(word: str) -> bool:
    return word.lower() in _common_words() or role_of(word) != Role.WORD


def has_news(text: str) -> bool:
    """Whether a word in the text tells of something good or bad."""
    return any(role_of(word) in _NEWS for word in _WORD.findall(text))


def sounds_like_news(name: str) -> bool:
    """Whether a name would sway its own verdict, as "Best Buy" and "Target" would."""
    return name[0].isupper() and any(role_of(word) in _SWAYING for word in name.split())


def _next_word(sentence: str, end: int) -> str:
    following = _WORD.match(sentence, end + 1)
    return following[0].lower() if following and sentence[end] == " " else ""


def _is_initial(sentence: str, start: int) -> bool:
    """Whether a lone capital is a name, as in "A gains", and not the "A" of "A gain"."""
    verb = _next_word(sentence, start + 1)
    if sentence[start] != "A":
        return bool(verb)
    is_inflected = verb.endswith(("s", "ed", "rose", "fell", "won", "lost", "sank"))
    return is_inflected and role_of(verb) not in (Role.WORD, Role.BENEFIT, Role.LOSS)


def _runs(sentence: str, is_headline: bool) -> list[list[int]]:
    """Where each run of capitalised words starts and ends."""
    runs: list[list[int]] = []
    first = opening.start() if (opening := _WORD.search(sentence)) else 0
    for found in _CAPITALISED.finditer(sentence):
        word, (start, end) = found[1], found.span(1)
        gap = sentence[runs[-1][1] : start] if runs else ""
        if gap == " of " and sentence.endswith(_OF_NAMES, 0, runs[-1][1]):
            runs[-1][1] = end
        elif word.islower() or word.lower() in _NOT_COMPANIES:
            continue
        elif len(word) == 1:
            runs += [[start, end]] if _is_initial(sentence, start) else []
        elif gap in (" ", " & ") and word[0] != "$" and not (is_headline and role_of(word)):
            runs[-1][1] = end
        elif not role_of(word) or (not is_headline and len(word) > 4 and start > first):
            runs.append([start, end])
    return runs


def names(sentence: str) -> Iterator[Mention]:
    """Runs of capitalised words, but for people with a title and for a ticker behind its name."""
    is_headline = (
        not _LOWER_CASE_WORD.search(sentence)
        and sum(len(word) > 3 for word in _WORD.findall(sentence)) > 2
    )
    taken = 0
    for start, end in _runs(sentence, is_headline):
        words = sentence[start:end].replace(" & ", " ").split()
        may_be_plain = is_headline or (len(words) == 1 and end - start > 1)
        is_plain = may_be_plain and all(map(_is_common, words))
        if is_plain and words[0].istitle() and role_of(_next_word(sentence, end)) in _MOVES:
            is_plain = is_headline or not sentence[:start].rstrip()[-1:].islower()  # "as Gap falls"
        is_person = _TITLE_BEFORE.search(sentence, max(start - 14, 0), start) or (
            len(words) > 1 and _TITLE_AFTER.match(sentence, end)
        )
        name = _TRAILING_FORM.sub("", " " + sentence[start:end]).strip(" $")
        if name and start >= taken and not is_plain and not is_person:
            ticker = _TICKER.match(sentence, end + sentence.startswith(".", end))
            taken = ticker.end() if ticker else end
            yield Mention(start, end, name, True)


@lru_cache(maxsize=100_000)
def _plain(word: str) -> str:
    """A word without its accents and capitals."""
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _pieces(text: str) -> tuple[str, ...]:
    return tuple(
        _PIECE.findall(text.lower()) if text.isascii() else map(_plain, _PIECE.findall(text))
    )


class Watchlist:
    """Companies by every spelling, whatever its accents, hyphens, apostrophes and legal form."""

    def __init__(self, companies: tuple[str, ...]) -> None:
        self._meant: dict[tuple[str, ...], tuple[str, str]] = {}
        for entry in companies:
            spellings = [" ".join(name.split()) for name in entry.split("|") if _pieces(name)]
            if not spellings:
                raise ValueError(f"a company's name is empty: {entry!r}")
            self._meant |= {_pieces(name): (main_name(entry), name) for name in spellings}
            for name in spellings:
                short = _TRAILING_FORM.sub("", name)
                self._meant.setdefault(_pieces(short) or _pieces(name), (main_name(entry), short))
        self._first_words = {pieces[0] for pieces in self._meant}
        self._longest = max(map(len, self._meant))

    def may_be_in(self, text: str) -> bool:
        return not self._first_words.isdisjoint(_pieces(text))

    def find(self, sentence: str) -> Iterator[Mention]:
        """Where the sentence names the companies; of two spellings, the longer."""
        if not self.may_be_in(sentence):
            return
        found = list(_PIECE.finditer(sentence))
        pieces, free = tuple(_plain(piece[0]) for piece in found), 0
        for first in [place for place, piece in enumerate(pieces) if piece in self._first_words]:
            for last in range(min(first + self._longest, len(pieces)), first, -1):
                if first >= free and (meant := self._meant.get(pieces[first:last])):
                    start, end = found[first].start(), found[last - 1].end()
                    previous = (
                        pieces[first - 1]
                        if first and sentence[start - 2 : start - 1].isalpha()
                        else ""
                    )
                    if _is_meant(sentence, start, end, meant[1], previous):
                        free = last
                        yield Mention(start, end, meant[0], True)


def _is_meant(sentence: str, start: int, end: int, spelling: str, previous: str) -> bool:
    """Whether a name that is also an ordinary word is the name: not so in "Price Target"."""
    written = sentence[start:end]
    if len(written) == 1:
        return written.isupper() and (
            sentence[start - 1 : start] in ("$", "(") or _is_initial(sentence, start)
        )
    if not _is_common(written):
        return True
    if spelling.isupper() and len(spelling) < 5:
        return written == spelling
    is_goal = role_of(written) == Role.OUTLOOK and (
        previous == "price" or role_of(previous) in (Role.BENEFIT, Role.PROFIT)
    )
    return (written == spelling or not written.islower()) and not is_goal


watchlist = lru_cache(maxsize=64)(Watchlist)

"""Finds the companies in a text, and the passages that are about each."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from adsum_agents.goodnews.lexicon import Role, role_of
from adsum_agents.goodnews.tokens import OTHER_COMPANY, THIS_COMPANY

COMMON_WORDS = Path(__file__).with_name("model") / "common-words.txt"

_LONGEST = 800
"""A longer sentence is cut, since the work grows with the square of the names in it."""
_LEGAL_FORM = r"(?:inc|corp|corporation|co|ltd|limited|plc|oyj|oy|ab|ag|sa|nv|se|llc|group)"
_TRAILING_FORM = re.compile(rf"(?:,?\s+{_LEGAL_FORM}\.?)+$", re.IGNORECASE)
_SENTENCE_END = re.compile(
    r"""[.!?\n](?:(?<!\n)["”')]?\s+(?=["“'(<$]?[A-Z])|(?<=\n)[ \t\r]*\n\s*)"""
)
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|Inc|Corp|Co|Ltd|Mr|Mrs|Ms|Dr|St|No|Rs|Jr|vs|Bros)$")
_WORD = re.compile(r"\$?[^\W\d_](?:[\w&]|[-.](?=[A-Z]))*")
_LIST_GLUE = re.compile(r"(?:\s|,|&|/|\band\b|\bor\b|[(<][^)>]{0,20}[)>])*")
_CONTRAST = re.compile(
    r";|\b(?:as|while|whereas|but|although|though|after|despite|yet)\b(?! well)", re.IGNORECASE
)
_PAUSE = re.compile(r",\s|:|\band\b|\s[-–—]\s", re.IGNORECASE)
_NEWS = range(Role.UP, Role.EXPAND), range(Role.GOOD, Role.DEAL)
_NOT_COMPANIES = frozenset(
    """monday tuesday wednesday thursday friday saturday sunday ceo cfo chairman president chief
    executive mr mrs ms dr i u.s us usa uk u.k eu america american britain british europe european
    asia asian china chinese japan japanese india indian germany german france french finland
    finnish sweden swedish russia russian canada canadian swiss dutch italy italian spain spanish
    london york tokyo paris frankfurt helsinki reuters bloomberg ipo q1 q2 q3 q4 h1 h2 nasdaq nyse
    omx""".split()  # noqa: SIM905
)


class Passage(NamedTuple):
    """A stretch of a text. In `masked`, of the same length, marks stand for the companies."""

    start: int
    text: str
    masked: str


class _Mention(NamedTuple):
    start: int
    end: int
    company: str
    wanted: bool


def sentences(text: str) -> list[Passage]:
    """Cut at full stops and empty lines, but not after "Inc." or an initial."""
    ends = [
        end.end()
        for end in _SENTENCE_END.finditer(text)
        if text[end.start()] != "." or not _ABBREVIATION.search(text, end.start() - 4, end.start())
    ]
    found = []
    for start, end in pairwise([0, *ends, len(text)]):
        while end - start > _LONGEST:
            cut = text.rfind(" ", start, start + _LONGEST) + 1 or start + _LONGEST
            found.append(Passage(start, text[start:cut], text[start:cut]))
            start = cut
        found.append(Passage(start, text[start:end], text[start:end]))
    return found


@cache
def _common_words() -> frozenset[str]:
    return frozenset(COMMON_WORDS.read_text(encoding="utf-8").split())


def _is_common(word: str) -> bool:
    return word.lower() in _common_words() or role_of(word) != Role.WORD


def _has_news(text: str) -> bool:
    return any(role_of(word) in roles for word in _WORD.findall(text) for roles in _NEWS)


def _is_initial(sentence: str, start: int, end: int) -> bool:
    """Whether a lone capital is a name, as in "A gains", and not the "A" of "A gain"."""
    following = _WORD.search(sentence, end)
    if end - start != 1 or not sentence[start].isupper() or not following:
        return False
    verb = following[0].lower()
    return sentence[start] != "A" or (
        verb.endswith(("s", "ed", "rose", "fell", "won", "lost", "sank"))
        and role_of(verb) not in (Role.WORD, Role.BENEFIT, Role.LOSS)
    )


def _names(sentence: str) -> Iterator[_Mention]:
    """Runs of capitalised words. A capital that the position explains needs an uncommon word."""
    words = list(_WORD.finditer(sentence))
    long_words = [word[0] for word in words if len(word[0]) > 3]
    is_headline = len(long_words) > 2 and not any(word.islower() for word in long_words)
    runs: list[list[re.Match[str]]] = []
    for place, word in enumerate(words):
        if word[0].islower() or word[0].lower() in _NOT_COMPANIES:
            continue
        if len(word[0]) == 1:
            if (
                word[0] != "I"
                and _is_initial(sentence, *word.span())
                and sentence[word.end()] == " "
            ):
                runs.append([word])
            continue
        gap = sentence[runs[-1][-1].end() : word.start()] if runs else ""
        if gap in (" ", " & ") and word[0][0] != "$" and not (is_headline and role_of(word[0])):
            runs[-1].append(word)
        elif not (role_of(word[0]) and (is_headline or not place or len(word[0]) < 5)):
            runs.append([word])
    for run in runs:
        explained = is_headline or (len(run) == 1 and len(run[0][0]) > 1)
        if not (explained and all(_is_common(word[0]) for word in run)):
            start, end = run[0].start(), run[-1].end()
            if name := _TRAILING_FORM.sub("", " " + sentence[start:end]).strip(" $"):
                yield _Mention(start, end, name, True)


@lru_cache(maxsize=64)
def _watchlist(companies: tuple[str, ...]) -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern for every spelling of the companies, and the company that each spelling means."""
    meant: dict[str, str] = {}
    for entry in companies:
        names = [" ".join(name.split()) for name in entry.split("|") if name.strip()]
        if not names:
            raise ValueError("a company's name is empty")
        meant |= {name.lower(): names[0] for name in names}
        for name in names:
            meant.setdefault(_TRAILING_FORM.sub("", name).lower(), names[0])
    longest_first = sorted(meant, key=len, reverse=True)
    spellings = "|".join(r"\s+".join(map(re.escape, name.split())) for name in longest_first)
    return re.compile(rf"(?<!\w)(?:{spellings})(?!\w)", re.IGNORECASE), meant


def _mentions(sentence: str, companies: tuple[str, ...]) -> list[_Mention]:
    """The wanted companies, and other names, whose news must not be taken for theirs."""
    if not companies:
        return list(_names(sentence))
    pattern, meant = _watchlist(companies)
    wanted = [
        _Mention(*found.span(), company, True)
        for found in pattern.finditer(sentence)
        if (company := meant.get(" ".join(found[0].lower().split())))
        and not (found[0].islower() and found[0] != company and _is_common(found[0]))
    ]
    others = [
        name._replace(wanted=False)
        for name in _names(sentence)
        if not any(name.start < known.end and known.start < name.end for known in wanted)
    ]
    return sorted(wanted + others)


def _clauses(sentence: str, mentions: list[_Mention]) -> Iterator[tuple[int, int, list[_Mention]]]:
    """Cut between two names where the second begins a statement of its own."""
    start, named = 0, mentions[:1]
    for previous, mention in pairwise(mentions):
        gap = previous.end, mention.start
        cuts = [] if _LIST_GLUE.fullmatch(sentence, *gap) else [*_CONTRAST.finditer(sentence, *gap)]
        if not cuts and not _LIST_GLUE.fullmatch(sentence, *gap):
            cuts = [*_PAUSE.finditer(sentence, *gap)]
            if cuts and not _has_news(sentence[start : cuts[-1].start()]):
                cuts = []
        if cuts and (mention.wanted or len(sentence[cuts[-1].end() : mention.start].split()) < 3):
            yield start, cuts[-1].start(), named
            start, named = cuts[-1].end(), []
        named.append(mention)
    yield start, len(sentence), named


def _masked(sentence: str, named: list[_Mention], company: str) -> str:
    """Tell the company from the others, where a clause could be about either."""
    rivals = [m for m in named if m.company != company and (m.wanted or m is named[0])]
    for mention in named if rivals else ():
        if mention.company == company or mention in rivals:
            mark = THIS_COMPANY if mention.company == company else OTHER_COMPANY
            filled = mark.ljust(mention.end - mention.start)
            sentence = sentence[: mention.start] + filled + sentence[mention.end :]
    return sentence


def passages(text: str, companies: Sequence[str] = ()) -> dict[str, list[Passage]]:
    """The passages about each company. A sentence with no subject continues the last one's."""
    if isinstance(companies, str):
        raise TypeError("companies is a list of names, not one string")
    about: dict[str, list[Passage]] = {}
    if companies and not _watchlist(tuple(companies))[0].search(text):
        return about
    topic: _Mention | None = None
    for sentence in sentences(text):
        mentions = _mentions(sentence.text, tuple(companies))
        has_subject = bool(mentions) and (
            any(mention.wanted for mention in mentions)
            or len(sentence.text[: mentions[0].start].split()) < 2
        )
        if not has_subject:
            if topic and topic.wanted:
                about[topic.company].append(sentence)
            continue
        topic = mentions[0]
        for start, end, named in _clauses(sentence.text, mentions):
            clause = sentence.text[start:end]
            inside = [m._replace(start=m.start - start, end=m.end - start) for m in named]
            for company in dict.fromkeys(mention.company for mention in named if mention.wanted):
                passage = Passage(sentence.start + start, clause, _masked(clause, inside, company))
                about.setdefault(company, []).append(passage)
    return about

"""Finds the passages of a text that are about each company."""

import re
from collections.abc import Iterator
from itertools import pairwise

from adsum_agents.goodnews.markup import blanked
from adsum_agents.goodnews.names import Mention, has_news, names, sounds_like_news, watchlist
from adsum_agents.goodnews.sentences import Passage, sentences
from adsum_agents.goodnews.tokens import OTHER_COMPANY, THIS_COMPANY

_LIST_GLUE = re.compile(r"(?:\s|,|&|/|\band\b|\bor\b|[(<][^)>]{0,20}[)>])*")
_CONTRAST = re.compile(
    r";|\b(?:as|while|whereas|but|although|though|after|despite|yet)\b(?! well)", re.IGNORECASE
)
_PAUSE = re.compile(r",\s|:|\band\b|\s[-–—|]\s|\n\Z", re.IGNORECASE)


def _mentions(sentence: str, companies: tuple[str, ...]) -> list[Mention]:
    """The wanted companies, and other names, whose news must not be taken for theirs."""
    if not companies:
        return list(names(sentence))
    wanted = list(watchlist(companies).find(sentence))
    others = [
        name._replace(wanted=False)
        for name in names(sentence)
        if not any(name.start < known.end and known.start < name.end for known in wanted)
    ]
    return sorted(wanted + others)


def _clauses(sentence: str, mentions: list[Mention]) -> Iterator[tuple[int, int, list[Mention]]]:
    """Cut between two names where the second begins a statement of its own."""
    start, named = 0, mentions[:1]
    for previous, mention in pairwise(mentions):
        gap = previous.end, mention.start
        cuts = [] if _LIST_GLUE.fullmatch(sentence, *gap) else [*_CONTRAST.finditer(sentence, *gap)]
        if not cuts and not _LIST_GLUE.fullmatch(sentence, *gap):
            cuts = [*_PAUSE.finditer(sentence, *gap)]
            if cuts and not has_news(sentence[start : cuts[-1].start()]):
                cuts = []
        if cuts and (mention.wanted or len(sentence[cuts[-1].end() : mention.start].split()) < 3):
            yield start, cuts[-1].start(), named
            start, named = cuts[-1].end(), []
        named.append(mention)
    yield start, len(sentence), named


def _masked(clause: str, start: int, named: list[Mention], company: str) -> str:
    """Tell the company from the others, where a clause could be about either."""
    rivals = [m for m in named if m.company != company and (m.wanted or m is named[0])]
    for mention in named if rivals else ():
        if mention.company == company or mention in rivals:
            mark = THIS_COMPANY if mention.company == company else OTHER_COMPANY
            filled = mark.ljust(mention.end - mention.start)
            clause = clause[: mention.start - start] + filled + clause[mention.end - start :]
    return clause


def passages(text: str, companies: tuple[str, ...] = ()) -> dict[str, list[Passage]]:
    """The passages about each company. A sentence with no subject continues the last one's."""
    about: dict[str, list[Passage]] = {}
    if companies and not watchlist(companies).may_be_in(blanked(text)):
        return about
    topic: Mention | None = None
    for sentence in sentences(text):
        mentions = _mentions(sentence.text, companies)
        has_subject = bool(mentions) and (
            any(mention.wanted for mention in mentions)
            or len(sentence.text[: mentions[0].start].split()) < 2
        )
        if not has_subject:
            if topic and topic.wanted:
                about[topic.company].append(sentence)
            continue
        topic, muted = mentions[0], sentence.text
        for start, end, _, wanted in mentions:
            is_sure = wanted and (companies or " " not in muted[start:end])
            if is_sure and sounds_like_news(muted[start:end]):
                muted = muted[:start] + "X".ljust(end - start) + muted[end:]
        for start, end, named in _clauses(muted, mentions):
            clause = muted[start:end]
            for company in dict.fromkeys(mention.company for mention in named if mention.wanted):
                passage = Passage(sentence.start + start, _masked(clause, start, named, company))
                about.setdefault(company, []).append(passage)
    return about

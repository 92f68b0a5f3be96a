"""The `goodnews` agent: classifies, files stories, tells watchers and learns from corrections."""

import os
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from adsum import Agent, Fail, Message, Refuse, Refused, State, on
from adsum_agents import goodnews
from adsum_agents.goodnews import labels
from adsum_agents.goodnews.labels import Correction, fingerprint
from adsum_ontologies.goodnews import (
    AskForLabels,
    Classify,
    ClassifyCompanies,
    ClassifyMany,
    Correct,
    Filed,
    GetWatchlist,
    LabelStory,
    LeastSure,
    Missed,
    News,
    Report,
    SetWatchlist,
    Story,
    Timeline,
    Timelines,
    Verdict,
    Watch,
)

if TYPE_CHECKING:
    from adsum_agents.goodnews.classifier import Classifier
    from adsum_agents.goodnews.corrections import Corrected


_PAGE = 200
"""How many stories are read at a time, and how many count as recent."""
_NAMES_SHOWN = 20
_QUICK_CHARACTERS = 5000
_PATIENCE = 600


class Desk(State):
    latest: int = 0
    """The number of the latest story."""
    corrections: int = 0
    watchlist: tuple[str, ...] = ()


def _verdict(found: labels.Verdict, company: str | None = None) -> Verdict:
    return Verdict(**asdict(found), company=company)


class GoodNews(Agent[Desk]):
    """Says whether financial news is good or bad for each company, and why."""

    services = ("news-classification",)

    def __init__(self, model: str | None = None, keep: int = 10_000) -> None:
        """`model` is as for `load`, by default `ADSUM_NEWS_MODEL`. `keep` stories stay on file."""
        if keep < 1:
            raise ValueError("keep must be at least 1")
        self._model_name = model or os.environ.get("ADSUM_NEWS_MODEL") or None
        self._keep = keep
        self._base: Classifier | None = None
        self._model: tuple[int, Corrected] | None = None
        self._judged: tuple[object, dict[int, tuple[Verdict, ...]]] = None, {}
        """The last timelines' companies and model, and the verdicts on each story read for them."""

    @on.start
    async def open_files(self) -> None:
        self._stories = self.store.table("stories", Story)
        self._numbers = self.store.table("numbers", int)
        self._corrections = self.store.table("corrections", Correction)
        self._cursors = self.store.table("cursors", int)

    @on.request(concurrent=4)
    async def classify(self, action: Classify) -> Verdict:
        return (await self._classify([action.text]))[0]

    @on.request(concurrent=2)
    async def classify_many(self, action: ClassifyMany) -> tuple[Verdict, ...]:
        return await self._classify(action.texts)

    @on.request(concurrent=4)
    async def classify_companies(self, action: ClassifyCompanies) -> tuple[Verdict, ...]:
        return (await self._by_companies([action.text], action.companies))[0]

    @on.request
    async def report(self, action: Report) -> Filed:
        self._require_operator()
        text = f"{action.title.strip()}\n\n{action.text.strip()}".strip()
        if not text:
            raise Refuse("a story needs a title or a text")
        keys = [fingerprint(text)]
        if action.link and action.title:
            keys.append(fingerprint(action.link, action.title))
        for key in keys:
            if key in self._numbers:
                return Filed(number=self._numbers[key], is_new=False)
        number = self.state.latest = self.state.latest + 1
        published = action.published or self.now()
        self._stories[str(number)] = Story(
            number=number,
            text=text,
            published=published.replace(tzinfo=published.tzinfo or UTC),
            source=action.source,
            link=action.link,
        )
        self._numbers.update(dict.fromkeys(keys, number))
        while len(self._stories) > self._keep:
            del self._stories[str(number - len(self._stories) + 1)]
        return Filed(number=number, is_new=True)

    @on.subscribe
    async def watch(self, query: Watch, message: Message) -> AsyncIterator[News | Missed]:
        """A subscriber that comes back with the same list gets what it missed meanwhile."""
        replay = "" if query.after is None else str(message.conversation_id)
        key = fingerprint(str(message.sender), replay, *sorted(query.companies))
        start = self.state.latest if query.after is None else min(query.after, self.state.latest)
        seen = self._cursors.setdefault(key, start)
        while True:
            while self.state.latest <= seen:
                await self.changed()
            if (gone := self.state.latest - len(self._stories)) > seen:
                yield Missed(stories=gone - seen)
                seen = gone
                self._cursors[key] = seen
            stories = self._filed(range(seen + 1, min(seen + _PAGE, self.state.latest) + 1))
            found = await self._by_companies([story.text for story in stories], query.companies)
            if nameless := [] if query.companies else [n for n, v in enumerate(found) if not v]:
                overall = await self._classify([stories[place].text for place in nameless])
                for place, verdict in zip(nameless, overall, strict=True):
                    found[place] = (verdict,)
            for story, verdicts in zip(stories, found, strict=True):
                for verdict in verdicts:
                    yield News(story=story, verdict=verdict)
                self._cursors[key] = seen = story.number

    @on.request
    async def set_watchlist(self, action: SetWatchlist) -> None:
        self._require_operator()
        self.state.watchlist = action.companies

    @on.request
    async def get_watchlist(self, action: GetWatchlist) -> tuple[str, ...]:
        return self.state.watchlist

    @on.request(concurrent=2)
    async def timelines(self, action: Timelines) -> tuple[Timeline, ...]:
        companies = action.companies or self.state.watchlist
        asked = companies, self.state.corrections
        if self._judged[0] != asked or len(self._judged[1]) > 2 * self._keep:
            self._judged = asked, {}
        judged = self._judged[1]
        found: dict[str, list[tuple[int, Verdict]]] = defaultdict(list)
        for last in range(self.state.latest, self.state.latest - len(self._stories), -_PAGE):
            numbers = range(last, last - _PAGE, -1)
            if stories := self._filed(number for number in numbers if number not in judged):
                verdicts = await self._by_companies([story.text for story in stories], companies)
                judged.update(zip([story.number for story in stories], verdicts, strict=True))
            for number in numbers:
                for verdict in judged.get(number, ()):
                    found[verdict.company or ""].append((number, verdict))
            if sum(len(line) >= action.limit for line in found.values()) >= len(companies):
                break
        names = [labels.main_name(company) for company in companies]
        names = names or sorted(found, key=lambda name: -len(found[name]))[:_NAMES_SHOWN]
        return tuple(self._timeline(name, found[name], action.limit) for name in names)

    @on.request
    async def correct(self, action: Correct) -> None:
        self._require_operator()
        if (action.story is None) == (not action.text):
            raise Refuse("give either a text or the number of a story")
        if not action.text and str(action.story) not in self._stories:
            raise Refuse(f"no story {action.story} is on file")
        text = action.text or self._stories[str(action.story)].text
        if action.company and not (await self._by_companies([text], [action.company]))[0]:
            raise Refuse(f"the text does not name {action.company}")
        self._learn(Correction(text, action.company or "", action.label))

    @on.request(concurrent=2)
    async def least_sure(self, action: LeastSure) -> tuple[News, ...]:
        recent = self._filed(range(self.state.latest, self.state.latest - _PAGE, -1))
        stories = [
            story for story in recent if fingerprint(story.text, "") not in self._corrections
        ]
        verdicts = await self._classify([story.text for story in stories])
        news = [News(story=s, verdict=v) for s, v in zip(stories, verdicts, strict=True)]
        return tuple(sorted(news, key=lambda item: item.verdict.confidence)[: action.count])

    @on.request(concurrent=1)
    async def ask_for_labels(self, action: AskForLabels) -> int:
        self._require_operator()
        labelled = 0
        for news in await self.least_sure(LeastSure(count=action.count)):
            await self.progress(labelled, action.count)
            with suppress(Refused):
                label = await self.ask(action.labeller, LabelStory(news=news), timeout=_PATIENCE)
                async with self.turn():
                    self._learn(Correction(news.story.text, "", label))
                labelled += 1
        return labelled

    def _require_operator(self) -> None:
        if not self.sender_is_operator:
            raise Refuse("only the operator may do that")

    def _learn(self, correction: Correction) -> None:
        self._corrections[correction.key] = correction
        self.state.corrections += 1

    def _filed(self, numbers: Iterable[int]) -> list[Story]:
        """Those of the stories that are on file."""
        return [self._stories[key] for key in map(str, numbers) if key in self._stories]

    def _timeline(self, company: str, found: list[tuple[int, Verdict]], limit: int) -> Timeline:
        verdicts = dict(found[: limit + _PAGE])
        stories = sorted(self._filed(verdicts), key=lambda story: story.published, reverse=True)
        news = (News(story=story, verdict=verdicts[story.number]) for story in stories[:limit])
        return Timeline(company=company, news=tuple(news))

    async def _classify(self, texts: Sequence[str]) -> tuple[Verdict, ...]:
        return await self._run(texts, lambda model: tuple(map(_verdict, model.classify(texts))))

    async def _by_companies(
        self, texts: Sequence[str], companies: Sequence[str]
    ) -> list[tuple[Verdict, ...]]:
        found = await self._run(texts, lambda model: model.by_companies(texts, companies))
        return [tuple(map(_verdict, about.values(), about, strict=True)) for about in found]

    async def _run[T](self, texts: Sequence[str], work: Callable[[Corrected], T]) -> T:
        """Work with a model that knows every correction; on a thread, unless it is quick."""
        version = self.state.corrections
        if self._model is None or self._model[0] != version:
            self._model = version, await self.compute(self._build, [*self._corrections.values()])
        model = self._model[1]
        if model.is_quick and sum(map(len, texts)) + len(texts) < _QUICK_CHARACTERS:
            return work(model)
        return await self.compute(work, model)

    def _build(self, corrections: list[Correction]) -> Corrected:
        from adsum_agents.goodnews.corrections import Corrected

        try:
            self._base = self._base or goodnews.load(self._model_name)
        except (OSError, ValueError) as error:
            raise Fail(f"cannot load the model: {error}") from None
        return Corrected(self._base, corrections)

"""The `news-feed` agent: reads the operator's feeds and folders, and reports each story once."""

import asyncio
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pydantic import Field, ValidationError

from adsum import Agent, Refuse, State, background, on, refusing
from adsum_agents.goodnews.labels import fingerprint
from adsum_ontologies.goodnews import (
    AddSource,
    Filed,
    ListSources,
    ReadSources,
    RemoveSource,
    Report,
    Source,
)

if TYPE_CHECKING:
    from adsum_agents.goodnews.sources import Item

_AT_ONCE = 100
"""So many stories are reported together, so that they share their writes to disk."""


class Sources(State):
    by_address: dict[str, Source] = Field(default_factory=dict)


def _is_web(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def _full(address: str) -> str:
    return address if _is_web(address) else str(Path(address).expanduser().resolve())


class NewsFeed(Agent[Sources]):
    """Reads RSS, Atom and folders for GoodNews. It obeys the operator alone."""

    services = ("news-feed",)

    def __init__(self, to: str = "goodnews", seconds: float = 300) -> None:
        """Reports go `to` that agent, and the sources are read every so many `seconds`."""
        if seconds < 1:
            raise ValueError("seconds must be at least 1")
        self._to, self._seconds = to, seconds

    @on.request(concurrent=1)
    async def add_source(self, action: AddSource) -> Source:
        self._require_operator()
        if "://" in action.address and not _is_web(action.address):
            raise Refuse("a source is an http or https address, a folder or a file")
        address = _full(action.address)
        with refusing(OSError, ValueError):
            items = await self._fetch(address)
        async with self.turn():
            self.state.by_address.setdefault(address, Source(address=address))
        return await self._report(address, items)

    @on.request
    async def remove_source(self, action: RemoveSource) -> None:
        self._require_operator()
        if self.state.by_address.pop(_full(action.address), None) is None:
            raise Refuse(f"{action.address} is not a source")

    @on.request
    async def list_sources(self, action: ListSources) -> tuple[Source, ...]:
        self._require_operator()
        return tuple(self.state.by_address.values())

    @on.request(concurrent=1)
    async def read_sources(self, action: ReadSources) -> tuple[Source, ...]:
        self._require_operator()
        return await self._read_all()

    @background
    async def keep_reading(self) -> None:
        while True:
            await self._read_all()
            await self.until(lambda: self.state.by_address)
            await asyncio.sleep(self._seconds)

    def _require_operator(self) -> None:
        if not self.sender_is_operator:
            raise Refuse("only the operator may see and choose the sources")

    async def _read_all(self) -> tuple[Source, ...]:
        return tuple([await self._read(address) for address in list(self.state.by_address)])

    async def _read(self, address: str) -> Source:
        try:
            items = await self._fetch(address)
        except (OSError, ValueError) as error:
            return await self._note(address, 0, [str(error)])
        return await self._report(address, items)

    async def _fetch(self, address: str) -> list[Item]:
        await self.compute(import_module, "adsum_agents.goodnews.sources")  # slow, the first time
        from adsum_agents.goodnews import sources

        if _is_web(address):
            return await self.compute(sources.parse_feed, *await sources.download(address))
        return await self.compute(sources.read_files, Path(address))

    async def _report(self, address: str, items: list[Item]) -> Source:
        """An item is marked only once it is filed, and GoodNews ignores one that comes twice."""
        name = urlsplit(address).hostname if _is_web(address) else Path(address).name
        reported, errors = 0, [item.error for item in items if item.error]
        new = {}
        for item in items:
            key = fingerprint(address, item.key)
            if item.error or key in self.store:
                continue
            try:
                new[key] = Report(
                    title=item.title,
                    text=item.text,
                    link=item.link,
                    published=item.published,
                    source=name or "",
                )
            except ValidationError:
                errors.append(f"too long: {(item.title or item.text)[:40]}")
        waiting = iter(new)
        while keys := list(islice(waiting, _AT_ONCE)):
            asks = (self.ask(self._to, new[key]) for key in keys)
            answers = await asyncio.gather(*asks, return_exceptions=True)
            filed = {k: a for k, a in zip(keys, answers, strict=True) if isinstance(a, Filed)}
            async with self.turn():
                self.store.update(dict.fromkeys(filed, True))
            reported += sum(answer.is_new for answer in filed.values())
            if failures := [str(answer) for answer in answers if not isinstance(answer, Filed)]:
                errors.insert(0, failures[0])
                break
            await self.progress(reported)
        return await self._note(address, reported, errors)

    async def _note(self, address: str, reported: int, errors: list[str]) -> Source:
        async with self.turn():
            before = self.state.by_address.get(address)
            source = Source(
                address=address,
                reported=reported + (before.reported if before else 0),
                read=self.now(),
                error="; ".join(errors[:5]),
            )
            if before:
                self.state.by_address[address] = source
        return source

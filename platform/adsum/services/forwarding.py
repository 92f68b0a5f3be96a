"""A search that goes on to federated DFs."""

import asyncio
import logging
import secrets
from datetime import datetime, timedelta

from adsum.acl import Message
from adsum.kernel.errors import AskError, Fail
from adsum.kernel.speaker import Speaker
from adsum.services.directory import Entry
from adsum.services.management import result_limit
from adsum_ontologies import AID
from adsum_ontologies.management import Search, SearchConstraints

log = logging.getLogger("adsum")

FEDERATED = "fipa-df"
"""The type of service under which one DF registers with another."""

PATIENCE = 8.0
"""Seconds for which the first DF waits for the others. Each further one waits a fifth less."""

_LEAST_PATIENCE = 0.5
_UNLIMITED = 1000  # JADE does not forward a search whose depth is negative
_REMEMBERED = 50_000


class Forwarder:
    def __init__(self, df: Speaker) -> None:
        self._df = df
        self._served: dict[int, None] = {}

    def note(self, search_id: str) -> None:
        """Serve each search once, so that a ring of DFs ends."""
        key = hash(search_id)
        if key in self._served:
            raise Fail("this search-id has been served already", code="internal-error")
        self._served[key] = None
        if len(self._served) > _REMEMBERED:
            del self._served[next(iter(self._served))]

    async def search(
        self, action: Search, found: tuple[Entry, ...], others: list[AID], due: datetime | None
    ) -> tuple[Entry, ...]:
        """What was `found` here and then what the others find, each agent once."""
        df, given = self._df, action.constraints
        search_id = given.search_id
        if search_id is None:
            self.note(search_id := f"search-{secrets.token_hex(12)}")
        depth = min(given.max_depth or 0, _UNLIMITED)
        constraints = SearchConstraints(
            max_depth=_UNLIMITED if depth < 0 else depth - 1,
            max_results=result_limit(given) or -1,
            search_id=search_id,
        )
        onward = Search(template=action.template, constraints=constraints)
        left = PATIENCE if due is None else 0.8 * (due.timestamp() - df.now().timestamp())
        patience = min(max(left, _LEAST_PATIENCE), PATIENCE)
        header = Message("request", reply_by=df.now() + timedelta(seconds=patience))

        async def results_of(other: AID) -> tuple[Entry, ...]:
            try:
                results = await df._ask("request", other, onward, None, patience, None, header)
            except AskError as error:
                if "search-id" not in error.reason.text.lower():
                    log.warning("a search goes without the results of %s", error)
                return ()
            return tuple(entry for entry in results if isinstance(entry, Entry) and entry.name)

        limit = result_limit(given)
        merged = {str(entry.name).casefold(): entry for entry in found}
        tasks = [asyncio.ensure_future(results_of(other)) for other in others]
        try:
            for task in asyncio.as_completed(tasks) if limit else tasks:
                for entry in await task:
                    merged.setdefault(str(entry.name).casefold(), entry)
                if limit and len(merged) >= limit:
                    break
        finally:
            for task in tasks:
                task.cancel()
        return tuple(merged.values())[:limit]

"""What the operator's views poll, under `/api/dashboard/`. Each answer is one screenful."""

import heapq
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping
from itertools import islice
from typing import Any

import msgspec
from aiohttp import web

from adsum.acl.content import redact, to_json
from adsum.kernel.errors import AskError
from adsum.runtime import Platform
from adsum.web.census import Census, Row
from adsum.web.dashboard.vocabulary import described, ontologies
from adsum.web.guard import Denied, require_operator
from adsum.web.observer import observing
from adsum.web.seats import Seats
from adsum_ontologies import Action
from adsum_ontologies.control import Describe, Inspect, ListDeadLetters
from adsum_ontologies.management import DFAgentDescription

Query = Mapping[str, str]

_ROWS = 50
_PATIENCE = 10.0
_NUMBER = re.compile(r"\d+")


class _NaturalOrder(dict[str, str]):
    """For each name, a key by which `shop-9` comes before `shop-10`."""

    def __missing__(self, name: str) -> str:
        key = self[name] = _NUMBER.sub(lambda digits: digits[0].zfill(20), name.lower())
        return key


_ORDERS: dict[str, Callable[[Row], Any]] = {
    "state": lambda row: row.state == "active",
    "mailbox": lambda row: -row.mailbox,
    "rate": lambda row: -(row.rate or 0),
    "errors": lambda row: -row.errors,
}


class Looks:
    def __init__(self, platform: Platform, seats: Seats, census: Census) -> None:
        self._platform, self._seats, self._census = platform, seats, census
        self._natural = _NaturalOrder()
        self._looks: dict[str, Callable[[Query], Awaitable[Any]]] = {
            "agents": self._agents,
            "agent": lambda query: self._ask(Inspect(agent=query.get("name", ""))),
            "manual": lambda query: self._ask(Describe(agent=query.get("name", ""))),
            "directory": self._directory,
            "ontologies": self._ontologies,
            "dead-letters": lambda query: self._ask(ListDeadLetters()),
        }

    async def get(self, request: web.Request) -> web.Response:
        require_operator(request)
        look = self._looks.get(request.match_info["look"])
        if look is None:
            raise Denied(404, "not-found", f"there is only {', '.join(self._looks)}")
        body = msgspec.json.encode(await look(request.query))
        return web.Response(body=body, content_type="application/json")

    async def _ask(self, action: Action[Any]) -> msgspec.Raw:
        async with observing(self._platform, self._seats) as client:
            try:
                return msgspec.Raw(to_json(await client.ask("ams", action, timeout=_PATIENCE)))
            except AskError as error:
                raise Denied(502, error.reason.code, str(error.reason)) from None

    async def _agents(self, query: Query) -> dict[str, Any]:
        """Each node's first agents among those that have every word of `q`."""
        node, rows = self._platform.node, await self._census.rows()
        if len(self._natural) > 2 * len(rows):
            self._natural.clear()
        order = _ORDERS.get(query.get("sort", ""), lambda row: self._natural[row.name])
        matching, by_node = rows, defaultdict[str, list[Row]](list)
        for word in query.get("q", "").lower().split():
            matching = [r for r in matching if word in f"{r.name} {r.kind} {r.state}".lower()]
        for row in matching:
            by_node[row.node].append(row)
        nodes = [
            info.model_dump()
            | {
                "matching": len(by_node[info.name]),
                "rows": heapq.nsmallest(_ROWS, by_node[info.name], key=order),
            }
            for info in (node.info(), *node.network.others())
        ]
        return {
            "nodes": nodes,
            "agents": sum(row.kind != "client" for row in rows),
            "rate": sum(row.rate or 0 for row in rows),
            "mailbox": sum(row.mailbox for row in rows),
            "errors": sum(row.errors for row in rows),
        }

    async def _directory(self, query: Query) -> dict[str, Any]:
        found: Collection[tuple[str, DFAgentDescription]] = self._platform.directory.entries.items()
        total = len(found)
        for word in query.get("q", "").lower().split():
            found = [(name, entry) for name, entry in found if word in _words(name, entry)]
        entries = [redact(entry) | {"name": name} for name, entry in islice(found, _ROWS)]
        return {"total": total, "matching": len(found), "entries": entries}

    async def _ontologies(self, query: Query) -> dict[str, Any]:
        known = ontologies(self._platform.node)
        names = sorted(
            known, key=lambda name: (name.startswith(("adsum-", "fipa-")), name == "-", name)
        )
        name = query["name"] if query.get("name") in known else names[0]
        return {
            "ontologies": [{"name": one, "size": len(known[one])} for one in names],
            "name": name,
            "members": [described(concept) for concept in known[name].values()],
        }


def _words(name: str, entry: DFAgentDescription) -> str:
    words = [name, *entry.protocols, *entry.ontologies, *entry.languages]
    for service in entry.services:
        words += (service.name or "", service.type or "", service.ownership or "")
        words += (*service.protocols, *service.ontologies, *service.languages)
        words += (f"{one.name}={one.value}" for one in service.properties)
    return " ".join(words).lower()

"""`GET /openapi.json`: every agent's actions, as OpenAPI 3.1."""

import asyncio
import json
import re
from collections import defaultdict
from importlib.metadata import version
from typing import Any

from adsum.client import Client
from adsum.web.bodies import LINES
from adsum.web.census import Row
from adsum.web.questions import ASKING
from adsum_ontologies.control import HandlerInfo, Manual

Json = dict[str, Any]

_NAMED = 20
"""A kind with more agents than this gets one path, with the agent as its parameter."""

_SCHEMAS = "#/components/schemas/"
_TEXT = {"type": "string"}
_PROBLEM = {
    "type": "object",
    "required": ["code", "text"],
    "properties": dict.fromkeys(("code", "text", "act", "agent"), _TEXT),
}
_PROBLEMS = {
    "400": "The content was not understood.",
    "401": "The token is missing or wrong.",
    "403": "This needs the operator's token.",
    "404": "There is no such agent.",
    "409": "The agent refused.",
    "502": "The agent failed.",
    "504": "No reply came in time, so the outcome is unknown.",
    "default": "Another problem, which `code` names.",
}
_TIMEOUT = {
    "name": "timeout",
    "in": "query",
    "description": "Seconds to wait. Progress renews them.",
    "schema": {"type": "number", "exclusiveMinimum": 0, "default": 30},
}


async def describe(client: Client, rows: list[Row]) -> Json:
    """The agents that can be asked now. One of each kind speaks for the others."""
    names = defaultdict[str, list[str]](list)
    for row in rows:
        if row.kind != "client" and row.state not in ("away", "dormant"):
            names[row.kind].append(row.name)
    asks = (client.ams.describe(agents[0]) for agents in names.values())
    paths: Json = {}
    schemas: Json = {"Problem": _PROBLEM}
    manuals = await asyncio.gather(*asks, return_exceptions=True)
    for agents, manual in zip(names.values(), manuals, strict=True):
        if isinstance(manual, Manual):
            for path, operation in _operations(manual, agents, schemas):
                paths.setdefault(path, {"post": operation})
    problem = {"application/json": {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": f"The agents of {client.aid.platform}", "version": version("adsum")},
        "security": [{"token": []}],
        "paths": dict(sorted(paths.items())),
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas,
            "responses": {
                status: {"description": text, "content": problem}
                for status, text in _PROBLEMS.items()
            },
        },
    }


def _operations(manual: Manual, agents: list[str], schemas: Json) -> list[tuple[str, Json]]:
    asked = [one for one in manual.handlers if one.act in ASKING and one.content_schema]
    found = []
    for handler in sorted(asked, key=lambda one: ASKING.index(one.act)):
        operation = _operation(handler, re.sub(r"[^\w.-]", "_", manual.kind, flags=re.A), schemas)
        if len(agents) > _NAMED:
            schema = _TEXT | {"examples": agents[:1]}
            parameter = {"name": "agent", "in": "path", "required": True, "schema": schema}
            operation["parameters"].append(parameter)
        for agent in agents if len(agents) <= _NAMED else ["{agent}"]:
            tag = manual.kind if agent == "{agent}" else agent
            own = {"tags": [tag], "operationId": f"{tag}.{handler.content}"}
            found.append((f"/api/agents/{agent}/{handler.content}", own | operation))
    return found


def _operation(handler: HandlerInfo, prefix: str, schemas: Json) -> Json:
    body = _hoisted(handler.content_schema or {}, prefix, schemas)
    result = _hoisted(handler.result_schema or {}, prefix, schemas)
    answer = {"description": "The result.", "content": {"application/json": {"schema": result}}}
    if handler.act == "subscribe":
        line = {"type": "object", "properties": {"act": _TEXT, "content": result}}
        answer = {"description": "A line for each update.", "content": {LINES: {"schema": line}}}
    problems = {status: {"$ref": f"#/components/responses/{status}"} for status in _PROBLEMS}
    return {
        "summary": handler.doc.partition("\n")[0] or handler.content,
        "description": handler.doc,
        "parameters": [_TIMEOUT],
        "requestBody": {"content": {"application/json": {"schema": body}}},
        "responses": {"200": answer, **problems},
    }


def _hoisted(schema: Json, prefix: str, schemas: Json) -> Json:
    """A schema whose definitions have moved to `schemas`, under names that begin with `prefix`."""
    moved: Json = json.loads(json.dumps(schema).replace('"#/$defs/', f'"{_SCHEMAS}{prefix}.'))
    schemas.update({f"{prefix}.{name}": one for name, one in moved.pop("$defs", {}).items()})
    return moved

"""`/api/tokens`: an operator lists, issues and revokes tokens."""

import msgspec
from aiohttp import web

from adsum.web.bodies import read_body
from adsum.web.guard import Denied, require_operator
from adsum.web.tokens import Tokens

_LONGEST = 4096


class _Wanted(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    operator: bool = False


def token_routes(tokens: Tokens) -> list[web.RouteDef]:
    async def listing(request: web.Request) -> web.Response:
        require_operator(request)
        return web.json_response(msgspec.to_builtins(tokens.holders()))

    async def issue(request: web.Request) -> web.Response:
        require_operator(request)
        try:
            wanted = msgspec.json.decode(await read_body(request, _LONGEST), type=_Wanted)
            token = tokens.issue(wanted.name, operator=wanted.operator)
        except ValueError as error:
            raise Denied(400, "cannot-issue", str(error)) from None
        return web.json_response({"name": wanted.name, "operator": wanted.operator, "token": token})

    async def revoke(request: web.Request) -> web.Response:
        require_operator(request)
        try:
            tokens.revoke(request.match_info["name"])
        except ValueError as error:
            raise Denied(404, "no-such-token", str(error)) from None
        return web.json_response(None)

    return [
        web.get("/api/tokens", listing),
        web.post("/api/tokens", issue),
        web.delete("/api/tokens/{name}", revoke),
    ]

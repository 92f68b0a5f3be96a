"""What every request passes first: its Host, its Origin, its token and its rate."""

import asyncio
import ipaddress
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from adsum.web.limits import IN_FLIGHT, RATE, Allowance
from adsum.web.tokens import Holder, Tokens

_HOLDER = web.RequestKey("holder", Holder)
_LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})


class Denied(Exception):
    """Ends a request with a status and `{"code": …, "text": …}`."""

    def __init__(self, status: int, code: str, text: str, **more: str) -> None:
        super().__init__(text)
        self.status, self.code, self.text = status, code, text
        self.body = {**more, "code": code, "text": text}

    def response(self) -> web.Response:
        headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
        response = web.json_response(
            self.body, status=self.status, headers=headers.get(self.status)
        )
        # A WebSocket client is not shown the body.
        response.headers["Adsum-Reason"] = self.text[:200].encode("unicode_escape").decode()
        return response


def public[H: Callable[..., Any]](handler: H) -> H:
    """Mark a route that needs no token. Its Host and Origin are still checked."""
    vars(handler)["public"] = True
    return handler


def holder_of(request: web.Request) -> Holder:
    """Whose token a request has."""
    return request[_HOLDER]


def require_operator(request: web.Request) -> None:
    if not holder_of(request).operator:
        raise Denied(403, "unauthorised", "this needs the operator's token")


def _bearer(request: web.Request) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _hostname(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


class Guard:
    """`names` are the public host names. With `any_address`, any IP address is a Host too."""

    def __init__(self, tokens: Tokens, names: Iterable[str], *, any_address: bool) -> None:
        self.credentials: list[Callable[[web.Request], str | None]] = [_bearer]
        """Ways to find a request's token, tried in turn. A sign-in cookie adds one."""
        self._tokens = tokens
        self._names = {name.lower() if _is_address(name) else _hostname(name) for name in names}
        self._any_address = any_address
        self._open: defaultdict[Holder, set[asyncio.Task[Any]]] = defaultdict(set)
        self._allowances: defaultdict[Holder, Allowance] = defaultdict(Allowance)
        tokens.on_revoke.append(self._revoked)

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self._check_site(request)
            if getattr(request.match_info.handler, "public", False):
                return await handler(request)
            holder = request[_HOLDER] = self.identify(request)
            self.charge(holder)
            tasks, task = self._open[holder], asyncio.current_task()
            if len(tasks) >= IN_FLIGHT and not holder.operator:
                text = f"a participant may have {IN_FLIGHT} requests open at once"
                raise Denied(429, "too-many-requests", text)
            assert task is not None
            tasks.add(task)
            try:
                return await handler(request)
            finally:
                tasks.discard(task)
        except Denied as denied:
            return denied.response()
        except ConnectionError:  # the client has gone, and nothing is wrong here
            raise asyncio.CancelledError from None

    def _check_site(self, request: web.Request) -> None:
        authority = request.headers.get("Host", "").lower()
        host = _hostname(authority)
        if not (
            host in _LOOPBACK or host in self._names or (self._any_address and _is_address(host))
        ):
            text = f"this platform does not answer to the name {host!r}; see --allow-host"
            raise Denied(403, "unknown-host", text)
        origin = request.headers.get("Origin")
        if origin is None:
            return
        scheme, _, site = origin.lower().partition("://")
        same = site == authority and (scheme == "https" or not request.secure)
        if not same and not (scheme == "https" and site in self._names - _LOOPBACK):
            raise Denied(403, "foreign-origin", "pages of other sites may not use this platform")

    def identify(self, request: web.Request) -> Holder:
        token = next(filter(None, (find(request) for find in self.credentials)), None)
        if token is None:
            raise Denied(401, "no-token", "send a token, as `Authorization: Bearer TOKEN`")
        holder = self._tokens.holder_of(token)
        if holder is None:
            raise Denied(401, "bad-token", "the token is wrong, or has been revoked")
        return holder

    def charge(self, holder: Holder) -> None:
        """Count one request or message against a participant's rate."""
        if not holder.operator and not self._allowances[holder].take():
            raise Denied(429, "too-many-requests", f"a participant may send {RATE} a second")

    def _revoked(self, holder: Holder) -> None:
        self._allowances.pop(holder, None)
        for task in self._open.pop(holder, set()) - {asyncio.current_task()}:
            task.cancel()

    async def close(self, patience: float) -> None:
        """Give open requests a moment to send what they have, and end the rest."""
        if tasks := set().union(*self._open.values()):
            for task in (await asyncio.wait(tasks, timeout=patience))[1]:
                task.cancel()

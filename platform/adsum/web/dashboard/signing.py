"""Signs a browser in.

The browser keeps its token in its own storage and sends it as a bearer, like any client. Its
cookie opens only the pages' files, because a cookie also goes to every other port of the host.
"""

import hmac
import secrets

from aiohttp import web

from adsum.web.bodies import read_body
from adsum.web.guard import Denied, public
from adsum.web.tokens import OPERATOR, Holder, Tokens

_LONGEST = 1024
_FILES = ("/static/", "/pages/")


class SignIn:
    def __init__(self, tokens: Tokens, port: int) -> None:
        self.key = secrets.token_urlsafe(24)
        """Stands for the operator's token in the printed link, until this process ends."""
        self._tokens = tokens
        self._cookie = f"adsum-{port}"
        self._secret = secrets.token_bytes(32)
        self._passes: dict[str, str] = {}
        tokens.on_revoke.append(self._revoked)

    def _revoked(self, holder: Holder) -> None:
        if holder.name == OPERATOR:
            self.key = secrets.token_urlsafe(24)
        valid = self._tokens.holder_of
        self._passes = {key: token for key, token in self._passes.items() if valid(token)}

    def token_of(self, request: web.Request) -> str | None:
        """The token behind the cookie of a request for a page's file."""
        if request.path == "/" or request.path.startswith(_FILES):
            return self._passes.get(request.cookies.get(self._cookie, ""))
        return None

    @public
    async def post(self, request: web.Request) -> web.Response:
        """Takes a token or the link's key as its body. Answers with the token and the cookie."""
        given = (await read_body(request, _LONGEST)).strip()
        token = given.decode(errors="replace")
        if hmac.compare_digest(given, self.key.encode()):
            token = self._tokens.operator_token
        if self._tokens.holder_of(token) is None:
            text = "That token is wrong or revoked, or the link is from an earlier run."
            raise Denied(401, "bad-token", text)
        value = hmac.new(self._secret, token.encode(), "sha256").hexdigest()
        self._passes[value] = token
        response = web.json_response({"token": token})
        secure = request.secure or request.headers.get("Origin", "").startswith("https:")
        response.set_cookie(self._cookie, value, httponly=True, samesite="Lax", secure=secure)
        return response

    @public
    async def delete(self, request: web.Request) -> web.Response:
        response = web.json_response(None)
        response.del_cookie(self._cookie)
        return response

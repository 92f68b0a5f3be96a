"""The dashboard's routes."""

from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from aiohttp import web

from adsum.services.listing import Outlook
from adsum.web import openapi
from adsum.web.census import Census
from adsum.web.dashboard.files import STATIC, document, file_in, harden
from adsum.web.dashboard.looks import Looks
from adsum.web.dashboard.pages import Page, installed_pages
from adsum.web.dashboard.signing import SignIn
from adsum.web.guard import Denied, holder_of, public, require_operator
from adsum.web.observer import observing

if TYPE_CHECKING:
    from adsum.web.server import Server


def mount(server: Server) -> None:
    """Add the dashboard to a server that has yet to be entered."""
    sign_in = SignIn(server.tokens, server.port)
    census = Census(server.platform, server.seats)
    site = _Site(server, census)
    server.link = f"{server.url}/sign-in#key={sign_in.key}"
    server.guard.credentials.append(sign_in.token_of)
    server.app.on_response_prepare.append(harden)
    server.app.add_routes(
        [
            web.get("/", site.shell),
            web.get("/sign-in", _sign_in_form),
            web.post("/sign-in", sign_in.post),
            web.delete("/sign-in", sign_in.delete),
            web.get("/sign-in/{name}", _sign_in_file),
            web.get("/static/{name:.+}", _static_file),
            web.get("/pages/{page}/{name:.+}", site.page_file),
            web.get("/api/session", site.session),
            web.get("/api/dashboard/{look}", Looks(server.platform, server.seats, census).get),
            web.get("/metrics", site.metrics),
            web.get("/openapi.json", site.openapi),
        ]
    )


@public
async def _sign_in_form(request: web.Request) -> web.Response:
    return document("sign-in.html")


@public
async def _sign_in_file(request: web.Request) -> web.FileResponse:
    return file_in(STATIC / "sign-in", request.match_info["name"])


async def _static_file(request: web.Request) -> web.FileResponse:
    return file_in(STATIC, request.match_info["name"])


class _Site:
    def __init__(self, server: Server, census: Census) -> None:
        self._server, self._census = server, census

    @cached_property
    def _pages(self) -> dict[str, Page]:
        return installed_pages()

    @public
    async def shell(self, request: web.Request) -> web.Response:
        try:
            self._server.guard.identify(request)
        except Denied:
            return document("sign-in.html", 401)
        return document("index.html")

    async def page_file(self, request: web.Request) -> web.FileResponse:
        page = self._pages.get(request.match_info["page"])
        if page is None or not (holder_of(request).operator or page.serves(operator=False)):
            raise Denied(404, "not-found", "there is no such page")
        return file_in(page.script.parent, request.match_info["name"])

    async def session(self, request: web.Request) -> web.Response:
        """Who is signed in, and their pages. An operator can invite people to the others."""
        holder, node = holder_of(request), self._server.platform.node
        pages = [
            _listed(name, page, mine)
            for name, page in self._pages.items()
            if (mine := page.serves(operator=holder.operator)) or holder.operator
        ]
        me = {"name": holder.name, "operator": holder.operator, "platform": node.router.platform}
        return web.json_response(me | {"node": node.name, "pages": pages})

    async def metrics(self, request: web.Request) -> web.Response:
        require_operator(request)
        from adsum.web.metrics import metrics  # prometheus_client would slow every start

        return await metrics(self._server.platform, self._census)

    async def openapi(self, request: web.Request) -> web.Response:
        platform, holder = self._server.platform, holder_of(request)
        rows = await self._census.rows()
        if not holder.operator:
            outlook = Outlook(platform.node, holder.name)
            rows = [row for row in rows if outlook.sees(row.name, row.kind, row.node)]
        async with observing(platform, self._server.seats) as client:
            return web.json_response(await openapi.describe(client, rows))


def _listed(name: str, page: Page, mine: bool) -> dict[str, Any]:
    folder, style = f"/pages/{quote(name)}", page.script.with_suffix(".css")
    return {
        "name": name,
        "title": page.title,
        "script": f"{folder}/{quote(page.script.name)}" if mine else None,
        "style": f"{folder}/{quote(style.name)}" if mine and style.exists() else None,
    }

"""Serves the browser's files, under a policy that lets no text become code."""

from pathlib import Path

from aiohttp import web

from adsum.web.guard import Denied

STATIC = Path(__file__).parent / "static"

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "img-src 'self' blob:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "geolocation=(self), camera=(), microphone=()",
}
_TYPES = {
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".json": "application/json",
    ".csv": "text/csv; charset=utf-8",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".webp": "image/webp",
    ".woff2": "font/woff2",
}


async def harden(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")


def document(name: str, status: int = 200) -> web.Response:
    text = (STATIC / name).read_text(encoding="utf-8")
    return web.Response(text=text, status=status, content_type="text/html")


def file_in(folder: Path, name: str) -> web.FileResponse:
    """A file of a type that pages use, at or below `folder`."""
    path = folder / name
    if (
        path.suffix not in _TYPES
        or not name.isprintable()
        or not path.resolve().is_relative_to(folder.resolve())
    ):
        raise Denied(404, "not-found", "there is no such file")
    headers = {"Content-Type": _TYPES[path.suffix], "Cache-Control": "private, no-cache"}
    return web.FileResponse(path, headers=headers)

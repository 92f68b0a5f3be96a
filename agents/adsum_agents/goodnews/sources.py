"""Reads stories from RSS and Atom feeds and from folders."""

import io
from calendar import timegm
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin

import aiohttp
import feedparser

from adsum_agents.goodnews.inputs import TEXT_FILES, read_text
from adsum_agents.goodnews.labels import fingerprint
from adsum_agents.goodnews.markup import prose

MAX_BYTES = 10_000_000
_SECONDS = 20
_FEED_FILES = (".xml", ".rss", ".atom")


class Item(NamedTuple):
    """`key` tells it from the source's other items. One that cannot be read has an `error`."""

    key: str
    title: str = ""
    text: str = ""
    link: str = ""
    published: datetime | None = None
    error: str = ""


def _plain(content: Any) -> str:
    """The text of a title, summary or body, which may be HTML."""
    text = str(content.get("value", "")) if content else ""
    return prose(text) if text and "html" in content.get("type", "") else text.strip()


def parse_feed(data: bytes, content_type: str = "application/xml", base: str = "") -> list[Item]:
    """The entries of a feed, oldest first. Nothing that the feed refers to is fetched."""
    feed = feedparser.parse(io.BytesIO(data), response_headers={"content-type": content_type})
    if not feed.get("version"):
        raise ValueError("not an RSS or Atom feed")
    items = []
    for entry in reversed(feed.entries):
        title = _plain(entry.get("title_detail"))
        bodies = map(_plain, [*entry.get("content", ()), entry.get("summary_detail")])
        text = next(filter(None, bodies), "")
        link, fields = entry.get("link", ""), dict(entry)
        moment = fields.get("published_parsed") or fields.get("updated_parsed")
        seconds = timegm(moment) if moment else 0  # some feeds write their clock's zero for no date
        published = datetime.fromtimestamp(seconds, UTC) if seconds > 0 else None
        key = entry.get("id") or fingerprint(link, title or text)
        if title or text:
            items.append(
                Item(key, title, text * (text != title), link and urljoin(base, link), published)
            )
    return items


async def download(address: str) -> tuple[bytes, str, str]:
    """A feed's bytes, its content type, and its address without any password."""
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_SECONDS)) as session,
            session.get(address, headers={"User-Agent": "Adsum GoodNews"}) as response,
        ):
            if not response.ok:
                raise OSError(f"the server answered {response.status} {response.reason}")
            data = bytearray()
            async for block in response.content.iter_any():
                data += block
                if len(data) > MAX_BYTES:
                    raise ValueError(f"the feed is larger than {MAX_BYTES:,} bytes")
            kind = response.headers.get("Content-Type", "application/xml")
            return bytes(data), kind, str(response.url.with_user(None).with_query(None))
    except TimeoutError:
        raise OSError(f"no full answer within {_SECONDS} seconds") from None
    except aiohttp.ClientError as error:
        raise OSError(f"cannot fetch the feed: {error}") from None


def read_files(path: Path) -> list[Item]:
    """The stories in a file, or in the text and feed files of a folder and below it."""
    if not path.exists():
        raise FileNotFoundError(f"there is no folder or file {path}")
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    items: list[Item] = []
    for file in files:
        wanted = file == path or file.suffix.lower() in TEXT_FILES + _FEED_FILES
        if wanted and file.is_file() and not file.name.startswith("."):
            try:
                items += _read_file(file)
            except (OSError, ValueError) as error:
                items.append(Item("", error=f"{file.name}: {error}"))
    return items


def _read_file(file: Path) -> list[Item]:
    status = file.stat()
    if status.st_size > MAX_BYTES:
        raise ValueError(f"larger than {MAX_BYTES:,} bytes")
    if file.suffix.lower() not in TEXT_FILES:
        return parse_feed(file.read_bytes())
    text, changed = read_text(file).strip(), datetime.fromtimestamp(status.st_mtime, UTC)
    return [Item(fingerprint(text), text=text, published=changed)] if text else []

"""The feed agent, against a web server on loopback and real folders."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from adsum import Platform, Refused
from adsum_agents.goodnews.agent import GoodNews
from adsum_agents.goodnews.feed import NewsFeed
from adsum_agents.goodnews.sources import MAX_BYTES, parse_feed
from adsum_ontologies.goodnews import (
    AddSource,
    LeastSure,
    ListSources,
    ReadSources,
    RemoveSource,
    Watch,
)

ATOM = """<?xml version="1.0" encoding="utf-8"?><feed xmlns="http://www.w3.org/2005/Atom">
<entry><id>urn:1</id><title>Nestlé gains &lt; 5%</title><updated>2030-01-02T10:00:00+02:00</updated>
<content type="html">&lt;p&gt;Sales &lt;b&gt;rose&lt;/b&gt;&amp;nbsp;4%&lt;/p&gt;
&lt;script&gt;alert(1)&lt;/script&gt;&lt;p&gt;R&amp;amp;D grew&lt;/p&gt;</content></entry></feed>"""


def rss(*titles):
    items = "".join(f"<item><title>{title}</title></item>" for title in titles)
    return f'<rss version="2.0"><channel><title>Wire</title>{items}</channel></rss>'


@pytest.fixture
async def wired():
    async with Platform(encode=True) as platform:
        await platform.spawn(GoodNews, "goodnews")
        await platform.spawn(NewsFeed, "news-feed")
        yield platform


@pytest.fixture
async def site():
    pages = {}

    async def serve(request):
        if request.path not in pages:
            raise web.HTTPNotFound
        return web.Response(text=pages[request.path], content_type="application/xml")

    app = web.Application()
    app.router.add_get("/{name}", serve)
    async with TestServer(app) as server:
        yield pages, lambda path: str(server.make_url(path))


async def filed(platform):
    stories = [news.story for news in await platform.ask("goodnews", LeastSure(count=100))]
    return [story.text for story in sorted(stories, key=lambda story: story.number)]


def test_atom_becomes_plain_text():
    (item,) = parse_feed(ATOM.encode())
    assert (item.title, item.text) == ("Nestlé gains < 5%", "Sales rose 4%\n\nR&D grew")
    assert item.published.isoformat() == "2030-01-02T08:00:00+00:00"


def test_rss_as_sites_write_it():
    feed = """<?xml version="1.0" encoding="windows-1252"?>
    <rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel>
    <item><title>AT&amp;T’s profit didn&amp;#8217;t rise</title><link>/news/1?a=1&amp;b=2</link>
    <pubDate>Mon, 01 Jan 0001 00:00:00 +0000</pubDate><content:encoded></content:encoded>
    <description><![CDATA[<img src="x.png"/>Sales fell<br>to £3m&hellip;]]></description></item>
    <item><title>Acme gains</title><description>Acme gains</description>
    <pubDate>Tue, 2 Jan 2029 09:00 EST</pubDate></item></channel></rss>"""
    old, new = parse_feed(feed.encode("cp1252"), "text/xml", "https://wire.example/rss")
    assert (new.title, new.text) == ("AT&T’s profit didn’t rise", "Sales fell to £3m…")
    assert (new.link, new.published) == ("https://wire.example/news/1?a=1&b=2", None)
    assert (old.text, old.published.hour) == ("", 14)


def test_a_feed_cannot_name_a_local_file(tmp_path):
    (tmp_path / "own.xml").write_text(rss("private"))
    with pytest.raises(ValueError, match="not an RSS"):
        parse_feed(str(tmp_path / "own.xml").encode())


async def test_each_story_is_reported_once_across_readings_and_feeds(wired, site):
    pages, url = site
    pages.update({"/a": rss("Acme gains"), "/b": rss("Globex slumps", "Acme gains")})
    for path in pages:
        assert (await wired.ask("news-feed", AddSource(address=url(path)))).reported == 1
    pages["/a"] = rss("Acme falls", "Acme gains")
    del pages["/b"]
    first, second = await wired.ask("news-feed", ReadSources())
    assert (first.reported, first.error) == (2, "") and "404" in second.error
    assert await filed(wired) == ["Acme gains", "Globex slumps", "Acme falls"]
    await wired.ask("news-feed", RemoveSource(address=url("/b")))
    assert await wired.ask("news-feed", ListSources()) == (first,)


async def test_a_long_feed_is_filed_whole_and_oldest_first(wired, tmp_path):
    titles = [f"Acme gains {n}%" for n in range(250)]
    (tmp_path / "wire.rss").write_text(rss(*reversed(titles)))
    assert (await wired.ask("news-feed", AddSource(address=str(tmp_path)))).reported == 250
    async with wired.subscribe("goodnews", Watch(after=0)) as updates:
        assert [(await anext(updates)).story.text for _ in titles] == titles


async def test_a_bad_file_is_named_and_stops_no_other(wired, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xff\xfe")
    (tmp_path / "b.txt").write_text("long " * 50_000)
    (tmp_path / "c.txt").write_text("Acme gains")
    (tmp_path / "d.rss").write_text(rss("Globex slumps"))
    source = await wired.ask("news-feed", AddSource(address=str(tmp_path)))
    assert "a.txt" in source.error and "too long" in source.error
    assert await filed(wired) == ["Acme gains", "Globex slumps"]


async def test_stories_wait_for_an_absent_classifier_and_are_read_on_a_timer(wired, tmp_path):
    await wired.spawn(NewsFeed, "eager", to="late", seconds=1)
    (tmp_path / "a.txt").write_text("Acme gains")
    assert "late" in (await wired.ask("eager", AddSource(address=str(tmp_path)))).error
    await wired.spawn(GoodNews, "late")
    async with wired.subscribe("late", Watch(after=0)) as updates:
        assert (await anext(updates)).story.text == "Acme gains"


async def test_a_source_that_cannot_be_read_is_refused(wired, site, tmp_path):
    pages, url = site
    pages.update({"/page": "<html>Hello</html>", "/huge": "x" * (MAX_BYTES + 1)})
    for address, reason in {
        url("/page"): "not an RSS",
        url("/huge"): "larger than",
        url("/absent"): "404",
        tmp_path.as_uri(): "http or https",
        str(tmp_path / "absent"): "no folder",
    }.items():
        with pytest.raises(Refused, match=reason):
            await wired.ask("news-feed", AddSource(address=address))
    assert await wired.ask("news-feed", ListSources()) == ()


async def test_only_the_operator_chooses_sources(wired, tmp_path):
    guest = await wired.attach("guest", operator=False)
    address = str(tmp_path)
    for action in (
        AddSource(address=address),
        RemoveSource(address=address),
        ListSources(),
        ReadSources(),
    ):
        with pytest.raises(Refused, match="operator"):
            await guest.ask("news-feed", action)

"""How the platform's own features grow with their input: `python -m benchmarks.scale TABLE`.

The tables are `protocols`, `looks`, `content` and `state`.
"""

import sys
import tempfile
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from pathlib import Path

import uvloop

from adsum import AID, Message, Platform
from adsum.acl import string
from adsum.acl.content import to_json, write_content
from adsum.acl.errors import MAX_SIZE
from adsum.roles import Broker
from adsum_ontologies.control import Describe
from adsum_ontologies.management import AMSAgentDescription, Search
from benchmarks.common import best, best_async, duration, header, row
from benchmarks.interfaces import Running, running
from benchmarks.scale import agents
from benchmarks.scale.agents import Book, Count, Echo, Fill, Grow, Keeper, Shop, Weigh

Figures = dict[str, float | None]

_VIEWS = {
    "Dashboard: agents, counted afresh": "/api/dashboard/agents",
    "Dashboard: agents, filtered": "/api/dashboard/agents?q=shop-7",
    "Dashboard: dead letters": "/api/dashboard/dead-letters",
    "Dashboard: directory": "/api/dashboard/directory",
    "Dashboard: directory, filtered": "/api/dashboard/directory?q=good-7",
}


def table(title: str, sizes: Sequence[int], measure: Callable[[int], Figures]) -> None:
    """A column for each size, and a row for each figure."""
    rows = defaultdict[str, list[str]](list)
    for size in sizes:
        for name, seconds in measure(size).items():
            rows[name].append(duration(seconds))
    header(title, *(f"{size:,}" for size in sizes))
    for name, cells in rows.items():
        row(name, *cells)


async def protocols(count: int) -> Figures:
    async with Platform() as platform:
        names = [f"shop-{number}" for number in range(count)]
        for name in names:
            await platform.spawn(Shop, name, sells=name)
        await platform.launch({"broker": Broker, "keeper": Keeper})

        async def contract_net() -> None:
            async with platform.call_for_proposals(names, Count()) as bids:
                assert len(bids) == count and await bids[0].accept() == 1
            await platform.settle()

        async def auction() -> None:
            sale = await platform.english_auction(names, "vase", start=1, step=1, within=30)
            assert sale.price == 2
            await platform.settle()

        async def subscriptions() -> None:
            opened = [await platform.subscribe("keeper", Count()) for _ in names]
            latest = await platform.ask("keeper", Count())
            for one in opened:
                assert (await anext(one), await anext(one)) == (latest - 1, latest)
                one.cancel()
            await platform.settle()

        async def watches() -> None:
            for one in [await platform.df.watch(name) for name in names]:
                one.cancel()
            await platform.settle()

        brokered = partial(platform.ask_through, "broker", "shop", Count(), limit=count)
        return {
            "`ask_many`": await best_async(partial(platform.ask_many, names, Count())),
            "Contract net": await best_async(contract_net),
            "English auction, three rounds": await best_async(auction),
            "Subscribe, two updates, cancel": await best_async(subscriptions),
            "Watch the DF, cancel": await best_async(watches),
            "Through a broker (at most 1,000)": await best_async(brokered)
            if count <= 1000
            else None,
        }


def looks(up: Running, count: int) -> Figures:
    def get(path: str) -> None:
        headers = {"Authorization": f"Bearer {up.token}"}
        with urllib.request.urlopen(urllib.request.Request(up.url + path, None, headers)) as reply:
            reply.read()

    up.asking("clerk", Grow(shops=count))()
    absent = Message("inform", receiver=[f"gone-{number}" for number in range(min(count, 1000))])
    up.post("send", string.encode(absent).encode())  # a thousand dead letters are kept
    by_name = Search(template=AMSAgentDescription(name=AID("shop-7")))
    commands = ("ps", "df", "df good-7", "describe shop-7", "dead-letters", "sniff --count 1")
    return {
        **{f"`adsum {line}`": best(partial(up.run, *line.split()), 2) for line in commands},
        "HTTP: search the AMS by name": best(up.asking("ams", by_name)),
        "HTTP: `describe`": best(up.asking("ams", Describe(agent="shop-7"))),
        **{name: best(partial(get, path), 1) for name, path in _VIEWS.items()},
    }


def content(up: Running, count: int) -> Figures:
    echo = Echo(books=tuple(Book(title=f"Volume {n}", euros=n / 4) for n in range(count)))
    weigh, folder = Weigh(file=bytes(1000 * count)), up.folder
    (folder / "books").write_bytes(to_json(echo.books))
    (folder / "file").write_bytes(weigh.file)

    def command(*words: str) -> float:
        return best(partial(up.run, *words), 2)

    figures: Figures = {
        "HTTP, JSON": best(up.asking("clerk", echo)),
        "`adsum ask --json`": command("ask", "--json", "clerk", "echo", f"books=@{folder}/books"),
        "`adsum ask`, as a table": command("ask", "clerk", "echo", f"books=@{folder}/books"),
    }
    for name, language in (("JSON", "json"), ("SL", "fipa-sl")):
        text = write_content(echo, language, act="request", actor="clerk")
        acl = string.encode(Message("request", receiver="clerk", content=text)).encode()
        (folder / "acl").write_bytes(acl)
        fits = len(acl) <= MAX_SIZE
        figures[f"HTTP, ACL with {name}"] = best(partial(up.post, "send", acl)) if fits else None
        figures[f"`adsum send`, {name}"] = command("send", f"@{folder}/acl") if fits else None
    return figures | {
        "`adsum acl --to xml`": command("acl", f"{folder}/acl", "--to", "xml") if fits else None,
        "`adsum ask`, a file of 1 KB a row": command(
            "ask", "clerk", "weigh", f"file=@{folder}/file"
        ),
    }


async def state(count: int) -> Figures:
    figures: Figures = {}
    with tempfile.TemporaryDirectory() as folder:
        for where, data in (("in memory", None), ("durable", Path(folder))):
            async with Platform(data=data) as platform:
                for part, fill in (("store", Fill(store=count)), ("state", Fill(state=count))):
                    await platform.ask(keeper := await platform.spawn(Keeper), fill)
                    turn = partial(platform.ask, keeper, Count())
                    figures[f"In the {part}, {where}"] = await best_async(turn)
    return figures


def in_loop(measure: Callable[[int], Coroutine[None, None, Figures]]) -> Callable[[int], Figures]:
    return lambda size: uvloop.run(measure(size))


match sys.argv[1:]:
    case ["protocols"]:
        table("Participants", (10, 1000, 10_000), in_loop(protocols))
    case ["state"]:
        table("A turn beside this many entries", (100, 10_000, 100_000), in_loop(state))
    case ["looks"]:
        with running("--no-bundled", agents.__file__) as up:
            table("Agents, each in the DF", (100, 10_000, 100_000), partial(looks, up))
    case ["content"]:
        with running("--no-bundled", agents.__file__) as up:
            table("Rows, there and back", (1, 10_000, 100_000), partial(content, up))
    case _:
        sys.exit(__doc__)

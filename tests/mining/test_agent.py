import asyncio
import threading
from pathlib import Path

import pytest

import adsum_miners
from adsum import Failed, Platform, Refused
from adsum_agents.mining import pages, tasks
from adsum_agents.mining.agent import Miner
from adsum_ontologies import mining as m

BASKETS = [["A", "C", "D"], ["B", "C", "E"], ["A", "B", "C", "E"], ["B", "E"]]
CSV = "\n".join(map(",".join, BASKETS)).encode()
SAMPLE = Path(__file__).parents[2] / "examples" / "groceries-sample.csv"


@pytest.fixture
async def host(tmp_path):
    (tmp_path / "open").mkdir()
    async with Platform() as platform:
        await platform.spawn(Miner, "miner", folders=[str(tmp_path / "open")])
        yield platform


def counts(page):
    return {"".join(map(str, row.items)): row.count for row in page.itemsets}


async def test_the_miner_is_in_the_df(host):
    assert [name.local for name in await host.df.find("mining")] == ["miner"]


@pytest.mark.parametrize("baskets", [BASKETS, CSV])
async def test_lists_and_files_give_what_the_function_gives(host, baskets):
    page = await host.ask("miner", m.MineItemsets(baskets=baskets, min_support=0.5))
    expected = adsum_miners.itemsets(BASKETS, 0.5)
    assert [(row.items, row.count, row.support) for row in page.itemsets] == list(expected)
    assert (page.found, page.next) == (9, None)


async def test_numbers_stay_numbers_and_match_their_text(host):
    action = m.MineItemsets(baskets=[[1, 2], [1, 2], [1]], min_count=2, required=[2])
    assert [row.items for row in (await host.ask("miner", action)).itemsets] == [(2,), (1, 2)]


async def test_pages_add_up_to_the_whole(host):
    options = {"baskets": SAMPLE.read_bytes(), "min_count": 10}
    whole = await host.ask("miner", m.MineRules(**options))
    page = await host.ask("miner", m.MineRules(**options, page_size=7))
    rows = list(page.rules)
    while cursor := page.next:
        page = await host.ask("miner", m.NextPage(cursor=cursor))
        assert page == await host.ask("miner", m.NextPage(cursor=cursor))
        rows += page.rules
    assert len(rows) == page.found > 14
    assert tuple(rows) == whole.rules


async def test_a_cursor_that_has_lapsed_is_refused(host, monkeypatch):
    monkeypatch.setattr(pages, "MOST_KEPT", 1)
    action = m.MineItemsets(baskets=BASKETS, min_count=1, page_size=2)
    first, _ = await host.ask("miner", action), await host.ask("miner", action)
    for cursor in (first.next, "page-1-2", ""):
        with pytest.raises(Refused, match="unknown or has expired"):
            await host.ask("miner", m.NextPage(cursor=cursor))


async def test_only_the_configured_folders_are_read(host, tmp_path):
    (tmp_path / "open" / "b.csv").write_bytes(CSV)
    (tmp_path / "secret.csv").write_bytes(CSV)
    (tmp_path / "open" / "link.csv").symlink_to(tmp_path / "secret.csv")
    for path in ("b.csv", str(tmp_path / "open" / "b.csv")):
        assert (await host.ask("miner", m.MineItemsets(path=path, min_count=2))).found == 9
    for path in ("../secret.csv", str(tmp_path / "secret.csv"), "link.csv", "", "-", "a\0"):
        with pytest.raises(Refused, match="there is no file"):
            await host.ask("miner", m.MineItemsets(path=path, min_count=2))


async def test_by_default_no_path_is_read(host, monkeypatch):
    monkeypatch.delenv("ADSUM_MINING_FOLDERS", raising=False)
    await host.spawn(Miner, "closed")
    with pytest.raises(Refused, match="no folder is open"):
        await host.ask("closed", m.MineItemsets(path=str(SAMPLE), min_count=2))


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (m.MineItemsets(min_count=1), Refused, "give either baskets"),
        (m.MineItemsets(baskets=b"data/b.csv", min_count=1), Refused, "write baskets=@FILE"),
        (m.MineItemsets(baskets=CSV, min_support=2), Failed, "at most 1"),
        (m.MineItemsets(baskets=b"a,b\n\xff", min_count=1), Failed, "line 2: not UTF-8"),
        (m.MineItemsets(baskets=[list(range(40))], min_count=1), Failed, "closed"),
    ],
)
async def test_bad_requests_name_the_cause(host, action, error, message):
    with pytest.raises(error, match=message):
        await host.ask("miner", action)


async def test_a_long_run_reports_progress_lets_others_in_and_stops_on_cancel(host, monkeypatch):
    stopped, reported = threading.Event(), asyncio.Event()

    def endless(data, progress, **options):
        try:
            while not stopped.wait(0.01):
                progress(1, 2)
        finally:
            stopped.set()

    monkeypatch.setattr(tasks, "rules", endless)
    action = m.MineRules(baskets=BASKETS, min_count=1)
    asking = asyncio.create_task(host.ask("miner", action, on_progress=lambda _: reported.set()))
    await reported.wait()
    assert (await host.ask("miner", m.MineItemsets(baskets=BASKETS, min_count=2))).found == 9
    assert not stopped.is_set()
    asking.cancel()
    assert await asyncio.to_thread(stopped.wait, 60)


async def test_options_reach_the_miners(host):
    async def ask(**options):
        return await host.ask("miner", m.MineItemsets(baskets=BASKETS, min_count=2, **options))

    assert counts(await ask(kind="maximal")) == {"AC": 2, "BCE": 2}
    prices = {"A": 1, "B": 2, "C": 3, "D": 9, "E": 4}
    assert set(counts(await ask(prices=prices, min_total_price=6))) == {"BE", "CE", "BCE"}
    assert "B, C, E" in (await ask(explain=True)).explanation


async def test_a_tree_can_be_saved_and_used_again(host):
    records = [{"size": size, "fruit": "melon" if size > 5 else "plum"} for size in range(12)]
    grown = await host.ask("miner", m.MineTree(records=records, test=records, save=True))
    assert (len(grown.rules), grown.accuracy) == (2, 1)
    used = m.MineTree(records=grown.saved.encode(), predict=[{"size": 1}, {"size": 20}])
    assert (await host.ask("miner", used)).predictions == ("plum", "melon")

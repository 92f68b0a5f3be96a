import json
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

import adsum_miners
from adsum_agents.mining.demo import simulated_baskets
from adsum_agents.mining.page import page as mining_page
from tests.browser import visit as visit
from tests.running import Running

SAMPLE = Path(__file__).parents[2] / "examples" / "groceries-sample.csv"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    # Fills the cache of compiled code, which the browser should not have to wait for.
    list(adsum_miners.rules(simulated_baskets(3000), 0.04, by="lift"))
    with Running(tmp_path_factory.mktemp("platform")) as platform:
        yield platform


@pytest.fixture
def page(running, visit):
    return visit(running, "page/mining")


def mine(page, text, support):
    file = {"name": "shop.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("Drop a file of baskets").set_input_files(file)
    page.get_by_label("Support, %").fill(str(support))
    page.get_by_role("button", name="Find rules").click()


def saved(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Download {label}").click()
    return download.value.path()


def test_the_samples_are_the_simulated_baskets():
    text = "".join(",".join(basket) + "\n" for basket in simulated_baskets())
    assert SAMPLE.read_text() == mining_page.script.with_name("sample.csv").read_text() == text


def test_the_sample_is_mined_explored_and_downloaded(page):
    rules = list(adsum_miners.rules(simulated_baskets(), 0.04, by="lift"))
    page.get_by_role("button", name="Try a simulated sample").click()
    expect(page.get_by_text(f"{len(rules)} rules in groceries-sample.csv")).to_be_visible()
    expect(page.locator(".plot circle")).to_have_count(len(rules))
    expect(page.locator("tbody tr")).to_have_count(20)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("tbody tr")).to_have_count(120)

    page.get_by_label("Items", exact=True).fill("Crisps")
    page.get_by_role("combobox", name="On", exact=True).select_option("the right")
    wanted = [rule for rule in rules if "crisps" in rule.consequent]
    expect(page.locator(".plot circle")).to_have_count(len(wanted))
    page.locator(".plot circle").last.hover()
    expect(page.locator("figcaption")).to_contain_text("⇒ crisps")
    lines = map(json.loads, saved(page, "JSON Lines").read_text().splitlines())
    assert [(tuple(row["antecedent"]), row["count"]) for row in lines] == [
        (rule.antecedent, rule.count) for rule in wanted
    ]


def test_items_stay_text_and_a_download_has_every_page(page):
    items = ["<img src=x>", "=1+1", *"abcdefg"]
    mine(page, f"{';'.join(items)}\n" * 2, 100)
    expect(page.get_by_text("18,660 rules in shop.csv").first).to_be_visible()
    expect(page.get_by_role("button", name="<img src=x>").first).to_be_visible()
    rules = pl.read_csv(saved(page, "CSV"))
    assert len(rules.unique()) == 3**9 - 2**10 + 1
    assert "'=1+1" in rules["antecedent"]
    assert not rules["antecedent"].str.starts_with("=").any()


def test_errors_an_empty_result_progress_and_stopping(running, page):
    mine(page, 'a,b\n"c\n', 50)
    expect(page.get_by_role("alert")).to_contain_text("line 2: a quotation mark")
    mine(page, "a,b\nc,d\n", 100)
    expect(page.get_by_text("Lower the support")).to_be_visible()

    running.run("suspend", "miner")
    mine(page, "a,b\n", 50)
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("progressbar")).to_be_hidden()
    running.run("resume", "miner")
    page.get_by_role("button", name="Find rules").click()
    expect(page.get_by_text("2 rules in shop.csv")).to_be_visible()

"""GoodNews under `adsum up`: every action in SL from the console, a kill, and the page."""

import json
import subprocess

import pytest
from playwright.sync_api import expect

from adsum_agents.goodnews.demo import STORIES, WATCHLIST
from tests.running import ADSUM, Running

ANALYST = """
from adsum import Agent, on
from adsum_ontologies.goodnews import Label, LabelStory

class Analyst(Agent):
    @on.request
    async def label(self, action: LabelStory) -> Label:
        return "bad"
"""


@pytest.fixture
def running(tmp_path):
    (tmp_path / "analyst.py").write_text(ANALYST)
    with Running(tmp_path / "data", tmp_path / "analyst.py") as platform:
        yield platform


def in_sl(agent, action, act="request"):
    content = json.dumps(f"((action (agent-identifier :name {agent}) ({action})))")
    receiver = f"(set (agent-identifier :name {agent}))"
    return f"({act} :receiver {receiver} :language fipa-sl :ontology goodnews :content {content})"


def test_every_action_in_sl(running, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    (inbox / "a.txt").write_text("Initech zorbs")
    for agent, action, expected in (
        ("goodnews", 'classify :text "Costs rose"', ":label bad"),
        ("goodnews", 'classify-many :texts (sequence "Sales may rise")', ":label good-uncertain"),
        ("goodnews", 'classify-companies :text "A gains as B slumps"', ":company B"),
        ("goodnews", 'report :title "Acme gains"', ":is-new true"),
        ("goodnews", "set-watchlist :companies (sequence Acme)", "done"),
        ("goodnews", "get-watchlist", "Acme"),
        ("goodnews", "correct :story 1 :company Acme :label bad-uncertain", "done"),
        ("goodnews", "timelines :limit 1", ":label bad-uncertain"),
        ("news-feed", f'add-source :address "{inbox}"', ":reported 1"),
        ("news-feed", "read-sources", ":reported 1"),
        ("news-feed", "list-sources", "inbox"),
        ("news-feed", f'remove-source :address "{inbox}"', "done"),
        ("goodnews", "least-sure", "Initech zorbs"),
        ("goodnews", "ask-for-labels :labeller analyst", " 2)"),
    ):
        answer = running.run("send", in_sl(agent, action)).stdout
        assert expected in answer[answer.index("(inform") :], answer

    watch = in_sl("goodnews", "watch :companies (sequence Acme) :after 0", "subscribe")
    with subprocess.Popen([*ADSUM, "send", watch], env=running.env, stdout=subprocess.PIPE) as send:
        update = next((line for line in send.stdout if b":label" in line), b"")
        send.terminate()
    assert b"Acme gains" in update


def test_corrections_and_sources_survive_a_kill(running, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    (inbox / "a.txt").write_text("Acme mothballs its smelter")
    running.run("ask", "news-feed", "add-source", f"address={inbox}")
    running.run("ask", "goodnews", "correct", "story=1", "label=bad")
    running.kill()
    running.start()
    verdict = running.json("ask", "goodnews", "classify", "text=Globex mothballs its smelter")
    assert verdict["label"] == "bad"
    assert [source["reported"] for source in running.ask("news-feed", "read-sources")] == [1]


def test_the_page(running, visit):
    page = visit(running, "page/goodnews")
    expect(page.get_by_text("No news yet")).to_be_visible()
    for title, text in STORIES:
        running.ask("goodnews", "report", {"title": title, "text": text})
    expect(page.get_by_role("region", name="Norvane")).to_be_visible()

    page.get_by_role("button", name="Watchlist").click()
    page.get_by_label("Companies").fill("\n".join((*WATCHLIST, "Acme Holdings|Acme")))
    page.get_by_role("button", name="Save").click()
    acme = page.get_by_role("region", name="Acme Holdings")
    expect(acme).to_contain_text("No news on file")
    story = {"title": "📉 <b>Acme</b> says costs rose", "link": "javascript:void(0)"}
    running.ask("goodnews", "report", story)
    expect(acme.locator("mark")).to_have_text(["costs rose"])
    expect(acme.locator(".news-text")).to_have_text(story["title"])
    expect(acme.locator("a, b")).to_have_count(0)

    acme.get_by_role("button", name="Relabel").click()
    page.get_by_label("Label for Acme Holdings").select_option("neutral")
    page.get_by_role("button", name="Teach").click()
    expect(acme.locator(".badge")).to_have_text("neutral")

    page.get_by_label("Text", exact=True).fill("Initech gains as Globex slumps")
    page.get_by_role("button", name="Classify").click()
    expect(page.locator("article", has=page.locator("strong")).locator(".badge")).to_have_text(
        ["good", "bad"]
    )

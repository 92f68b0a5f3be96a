"""The operator's views, in Chromium."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.dashboard.conftest import HERE
from tests.running import Running

MARKUP = "<img src=x onerror=alert(1)>;#"


def go(page, view):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def exported(page, label):
    with page.expect_download() as download:
        press(page, label)
    return Path(download.value.path()).read_text()


def test_the_life_cycle_from_the_printed_link(running, visit, tmp_path):
    page = visit.blank()
    page.goto(running.wait_for("Dashboard: ").split()[-1])
    press(page, "Spawn")
    assert "key" not in page.url
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Class").first.select_option("till")
    dialog.get_by_label("Name").fill("till")
    press(dialog, "Spawn")
    expect(dialog.get_by_role("alert")).to_contain_text("taken")
    dialog.get_by_label("Name").fill("kiosk")
    page.keyboard.press("Enter")

    row = page.get_by_role("row", name="kiosk")
    press(row, "Suspend")
    expect(row).to_contain_text("suspended")
    expect(row.get_by_role("button", name="Resume")).to_be_focused()
    acl = "(inform :receiver kiosk :content hello)"
    running.run("send", acl, check=False)
    expect(row.get_by_role("cell").nth(3)).to_have_text("1")
    row.get_by_role("link").click()
    expect(page.get_by_role("cell", name="hello")).to_be_visible()
    expect(page.locator("pre").first).to_contain_text('"pin": "[private]"')
    expect(page.locator("dd code")).to_have_text("closing")
    press(page, "Resume")
    expect(page.get_by_role("cell", name="hello")).to_be_hidden()

    go(page, "Agents")
    running.ask("ams", "spawn", {"kind": "porter", "name": "boots"})
    running.ask("ams", "kill", {"agent": "porter"})
    joining = ("--node", "attic", "--join", running.url, HERE / "porter.py")
    with Running(tmp_path, *joining, env={"ADSUM_TOKEN": running.token}):
        attic = page.get_by_role("region", name="Node attic")
        expect(attic).to_contain_text("online")
        press(page.get_by_role("row", name="boots"), "Move")
        press(dialog, "Move")
        press(attic.get_by_role("row", name="boots"), "Kill")
        press(dialog, "Kill")
        expect(page.get_by_role("row", name="boots")).to_be_hidden()
    expect(attic).to_contain_text("offline")
    page.get_by_role("searchbox").fill("WORK")
    expect(page.locator("tbody tr")).to_have_count(1)

    press(page, "Sign out")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("wrong or revoked")
    assert page.request.get(f"{running.url}/static/shell.js").status == 401


def test_composing_and_sniffing(running, visit):
    page = visit(running, "compose?agent=workshop&action=order")
    replies = page.get_by_role("region", name="Replies")
    typed = {"item": MARKUP, "how-many": "many", "tags": "oak\n7", "card": "4111-1111"}
    for name, text in typed.items():
        page.get_by_label(name, exact=True).fill(text)
    page.get_by_label("gift", exact=True).select_option("true")
    page.locator("summary", has_text="address").click()
    page.get_by_label("street", exact=True).fill("Via Appia")
    press(page, "Send")
    expect(replies).to_contain_text(re.compile("not-understood.*how-many"))
    page.get_by_label("how-many", exact=True).fill(str(2**60 + 1))
    page.keyboard.press("Control+Enter")
    expect(replies.locator(".badge").first).to_have_text("inform")
    assert json.loads(replies.locator("pre").first.inner_text()) == {
        **typed,
        "@type": "order",
        "how-many": 2**60 + 1,
        "weight": None,
        "size": "small",
        "gift": True,
        "tags": ["oak", "7"],
        "address": {"street": "Via Appia", "floor": 0},
        "extras": None,
    }
    press(page, "Raw ACL")
    press(page, "Send")
    expect(replies).to_contain_text("(ap-description :name adsum")

    go(page, "Sniffer")
    page.get_by_role("searchbox", name="agent").fill("till")
    messages = page.get_by_role("listbox").get_by_role("option")
    expect(page).to_have_url(re.compile("agent=till"))
    expect(messages).to_have_count(2)
    page.get_by_role("listbox").press("Home")
    details = page.get_by_role("complementary")
    expect(details).to_contain_text(":sender (agent-identifier :name workshop@adsum)")
    details.get_by_role("button", name="→ workshop").click()  # the cause, which the filter hides
    expect(details).to_contain_text(f'"item": "{MARKUP}"')
    expect(details).to_contain_text('"card": "[private]"')
    details.get_by_title("Show only this conversation").click()
    expect(messages.first).to_contain_text("order")
    expect(messages).to_have_count(2)
    lines = [json.loads(line) for line in exported(page, "Export JSON Lines").splitlines()]
    assert [(one["act"], one["content"]["how-many"]) for one in lines] == [
        ("request", 2**60 + 1),
        ("inform", 2**60 + 1),
    ]
    diagram = exported(page, "Export Mermaid").splitlines()
    assert diagram[:3] == [
        "sequenceDiagram",
        "    participant a0 as operator#58;main",
        "    participant a1 as workshop",
    ]
    assert diagram[3].startswith("    a0->>a1: request order item=#34;#60;img src=x")
    assert "4111-1111" not in page.content()
    assert page.locator("main img").count() == 0

    page.get_by_role("searchbox", name="conversation").fill("")
    expect(page).to_have_url(re.compile("sniffer$"))
    expect(messages.last).to_contain_text("from ams to sender-")
    running.ask("workshop", "flood", {"count": 5000})
    expect(page.get_by_text("sampling", exact=True)).to_be_visible()
    assert messages.count() < 50


def test_looking_around_on_a_phone(running, visit):
    running.post("/api/agents/workshop/break")
    running.post("/api/agents/booth/pay", {"amount": 7})
    page = visit(running, "agent?name=workshop", phone=True, color_scheme="dark")

    def fits():
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

    expect(page.get_by_role("alert")).to_have_text("RuntimeError: the lathe <b>broke</b>")
    page.locator("summary", has_text="Order something").click()
    expect(page.get_by_role("row", name="size")).to_contain_text("small | large")
    fits()

    go(page, "Directory")
    page.get_by_role("searchbox").fill("makin")
    expect(page.locator("tbody tr")).to_have_text([re.compile("workshop.*making")])
    go(page, "Ontologies")
    page.get_by_role("link", name=re.compile("^workshop ?\\d")).click()
    page.locator("summary", has_text="Order something").click()
    expect(page.get_by_role("row", name="card")).to_contain_text("private")
    fits()

    go(page, "Dead letters")
    letter = page.get_by_role("listitem").filter(has_text="no agent is named 'booth'")
    expect(letter).to_be_visible()
    fits()
    running.ask("ams", "spawn", {"kind": "till", "name": "booth"})
    press(letter, "Resend")
    expect(letter).to_be_hidden()
    assert running.ask("booth", "pay", {"amount": 0}) == 7

    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 25)")
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")
    assert page.evaluate("() => { try { document.body.innerHTML = '<b>' } catch { return 1 } }")
    visit.problems.clear()  # the policy has reported that attempt


def test_a_file_for_a_field_of_text_or_bytes_arrives_as_bytes(running, visit):
    page = visit(running, "compose?agent=workshop&action=sort")
    file = {"name": "a.bin", "mimeType": "application/octet-stream", "buffer": b"abc"}
    page.get_by_label("data as a file").set_input_files(file)
    press(page, "Send")
    expect(page.get_by_role("region", name="Replies")).to_contain_text("b'abc'")

"""Pages that a package adds, and the helpers that they use."""

import hashlib
import random

from playwright.sync_api import expect

from tests.browser import participant


def test_a_page_uploads_subscribes_and_cancels(running, visit, tmp_path):
    page = visit(running, "page/workshop")
    expect(page.locator("#total")).to_have_text("0")
    expect(page.locator("#total")).to_have_css("font-weight", "700")
    running.ask("till", "pay", {"amount": 5})
    expect(page.locator("#total")).to_have_text("5")

    data = random.Random(1).randbytes(7_000_001)
    (tmp_path / "two pieces").write_bytes(data)
    page.get_by_label("Drop a file").set_input_files(tmp_path / "two pieces")
    expect(page.locator("#result")).to_have_text(hashlib.sha256(data).hexdigest())

    page.get_by_role("button", name="Start").click()
    expect(page.locator("#progress")).to_have_text("toiling")
    page.get_by_role("button", name="Stop").click()
    assert running.ask("workshop", "cancelled") is True

    expect(page.locator("#link")).to_have_text("<b>link</b>")
    assert page.locator("#link").get_attribute("href") is None
    running.wait_for("the page broken cannot be loaded")


def test_a_participant_sees_only_their_pages_and_speaks_under_their_name(running, visit):
    place = {"geolocation": {"latitude": 44.8, "longitude": 20.5}, "permissions": ["geolocation"]}
    page = visit(running, "page/guest", token=participant(running, "ada"), phone=True, **place)
    expect(page.get_by_text("ada is ada at 44.8")).to_be_visible()
    titles = page.locator("nav a").all_text_contents()
    assert "Guest book" in titles
    assert not {"Workshop", "Agents", "Sniffer"} & set(titles)
    assert page.request.get(f"{running.url}/pages/workshop/page.js").status == 404
    running.run("token", "revoke", "ada")
    page.reload()
    expect(page.get_by_role("heading", name="Sign in to Adsum")).to_be_visible()


def test_the_operator_makes_a_link_for_a_participant(running, visit):
    page = visit(running, "page/guest")
    page.get_by_label("Name").fill("bob")
    page.get_by_role("button", name="Make a link").click()
    link = page.get_by_label("The link for bob").input_value()
    guest = visit.blank(geolocation={"latitude": 1, "longitude": 2}, permissions=["geolocation"])
    guest.goto(link)
    expect(guest.get_by_text("bob is bob at 1")).to_be_visible()

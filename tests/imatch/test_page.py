import json

from playwright.sync_api import expect

from tests.browser import participant

HERE = {"lat": 42.36, "lon": -71.09}


def test_a_participant_from_joining_to_erasing(running, visit):
    for name, features in ("ben", ["funded"]), ("cy", ["remote"]):
        agent = running.ask("imatch", "join", {"owner": name})["agent"]
        profile = {"interests": "neural networks", "offers": ["tutor"], "features": features}
        running.ask(
            agent, "set-profile", profile | {"name": f"<b>{name}</b>", "contact": "room 12"}
        )
    running.ask("imatch", "advertise", {"id": "lobby", "name": "[service=printer]", "place": HERE})
    place = {"latitude": HERE["lat"], "longitude": HERE["lon"]}
    token = participant(running, "ada")
    page = visit(
        running, "page/imatch", token=token, geolocation=place, permissions=["geolocation"]
    )

    def click(name, within=page):
        within.get_by_role("button", name=name, exact=True).click()

    click("Join")
    page.get_by_label("Interests").fill("deep learning")
    page.get_by_role("group", name="I am looking for").get_by_label("Tutor").check()
    page.get_by_label("Contact details").fill("ada@example.org")
    click("Save profile")
    names = page.locator("article h3")
    expect(names).to_have_count(2)

    page.locator("[name=better]").select_option("remote")
    page.locator("[name=worse]").select_option("funded")
    click("Add rule")
    expect(names).to_have_text(["<b>cy</b>", "<b>ben</b>"])
    page.locator("[name=better]").select_option("funded")
    page.locator("[name=worse]").select_option("remote")
    click("Add rule")
    expect(page.get_by_role("alert").filter(has_text="contradict")).to_contain_text("remote over")
    click("Remove remote over funded")
    expect(page.get_by_text("I prefer remote over funded")).to_have_count(0)
    click("Add rule")
    expect(names).to_have_text(["<b>ben</b>", "<b>cy</b>"])
    page.locator("section", has_text="A question").get_by_role("button").first.click()
    expect(page.get_by_role("button", name="Remove")).to_have_count(2)

    ben = page.get_by_role("article", name="ben")
    click("Accept", ben)
    expect(ben).to_contain_text("Waiting for their answer")
    (match,) = running.ask("imatch-ben", "show")["matches"]
    assert match["contact"] is None
    running.ask("imatch-ben", "decide", {"match": match["id"], "accept": True})
    expect(ben).to_contain_text("Contact: room 12")
    click("Rate 5 of 5")
    expect(ben).to_contain_text("You rated this 5 of 5")

    click("Tell me when I am near")
    page.get_by_label("Tell my agent where I am").check()
    expect(page.get_by_text("lobby is 0 m away")).to_be_visible()

    status, refusal = running.post("/api/agents/imatch-ben/show", token=token)
    assert (status, refusal["code"]) == (403, "unauthorised")
    with page.expect_download() as saved:
        click("Export my data")
    archive = json.loads(saved.value.path().read_text())
    assert archive["overview"]["profile"]["contact"] == "ada@example.org"
    click("Erase my data")
    click("Erase")
    expect(page.get_by_role("button", name="Join")).to_be_visible()
    assert running.ask("imatch-ben", "show")["matches"] == []

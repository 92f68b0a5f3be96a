"""Both pages in Chromium, against `adsum up`."""

import re
from base64 import b64encode

from playwright.sync_api import expect

from tests.browser import participant
from tests.running import Running
from tests.tourist.test_agents import CSV
from tests.tourist.test_devices import VISITOR, holding


def test_the_operator_loads_venues_and_a_visitor_takes_part(visit, tmp_path):
    (tmp_path / "venues.csv").write_bytes(CSV.replace(b"The Inn", b"<b>Inn</b>"))
    (tmp_path / "bad.csv").write_text("name,lat,lon\nPole,123,20\n")
    with Running(tmp_path / "data") as running:
        town = visit(running, "page/city")
        expect(town.get_by_text("No venues yet")).to_be_visible()
        town.get_by_label("Drop a file of venues").set_input_files(tmp_path / "bad.csv")
        expect(town.locator(".notice.bad")).to_contain_text("lat")
        town.get_by_label("Drop a file of venues").set_input_files(tmp_path / "venues.csv")
        expect(town.locator(".city-map circle")).to_have_count(3)
        expect(town.get_by_role("cell", name="<b>Inn</b>")).to_be_visible()

        phone = visit(
            running,
            "page/visitor",
            token=participant(running, VISITOR),
            phone=True,
            geolocation={"latitude": 44.81701, "longitude": 20.45601, "accuracy": 10},
            permissions=["geolocation"],
        )
        sent = []
        phone.on("request", lambda request: sent.append(f"{request.url} {request.post_data}"))
        purchase = "datamine", "purchase", {"visitor": VISITOR, "venue": "inn"}
        assert running.ask(*purchase)["discount"] == 0
        phone.get_by_role("button", name="I agree").click()
        places = phone.locator(".city-places strong")
        expect(places).to_have_text(["<b>Inn</b>", "Corner Cafe"])

        def presence(inside):
            said = re.compile(f'"inside": ?{inside}')
            return phone.expect_request(lambda request: bool(said.search(request.post_data or "")))

        with presence("true"):
            assert running.ask(*purchase)["discount"] == 0.05
        phone.get_by_role("button", name="I like it").click()
        expect(phone.get_by_role("button", name="I like it", pressed=True)).to_be_visible()
        with presence("false"):
            phone.context.set_geolocation({"latitude": 44.819, "longitude": 20.459})
        expect(places).to_have_text(["Corner Cafe", "<b>Inn</b>"])
        phone.context.set_geolocation({"latitude": 45.5, "longitude": 20.5})
        expect(places).to_have_text(["Far Bar", "Corner Cafe", "<b>Inn</b>"])
        expect(phone.get_by_text("from the whole town")).to_be_visible()

        phone.get_by_label("Rules").fill("quiet over busy\nbusy over quiet")
        phone.get_by_role("button", name="Save").click()
        expect(phone.get_by_role("alert")).to_contain_text("quiet")

        phone.get_by_role("button", name="Withdraw").click()
        phone.get_by_role("button", name="Erase and withdraw").click()
        expect(phone.get_by_role("button", name="I agree")).to_be_visible()
        assert running.ask(*purchase)["discount"] == 0
        assert not [request for request in sent if "44.81" in request]


def test_the_map_zooms_and_pans_and_keeps_its_view(visit, tmp_path):
    with Running(tmp_path) as running:
        running.ask("datamine", "load-venues", {"file": b64encode(CSV).decode()})
        town = visit(running, "page/city")
        dots, chart = town.locator(".city-map circle"), town.locator(".city-map")
        expect(dots).to_have_count(3)
        dots.filter(has_text="The Inn").hover(force=True)
        town.mouse.wheel(0, -1200)
        expect(dots).to_have_count(2)
        expect(chart).to_contain_text("A square is 100 m")
        renamed = b64encode(CSV.replace(b"The Inn", b"New Inn")).decode()
        running.ask("datamine", "load-venues", {"file": renamed})
        expect(dots.filter(has_text="New Inn")).to_be_visible()
        expect(dots).to_have_count(2)

        box = chart.bounding_box()
        town.mouse.move(box["x"] + box["width"] - 5, box["y"] + 50)
        town.mouse.down()
        town.mouse.move(box["x"] + 5, box["y"] + 50)
        town.mouse.up()
        expect(dots).to_have_count(0)
        town.get_by_role("button", name="Whole town").click()
        expect(dots).to_have_count(3)
        chart.press("+")
        expect(dots).to_have_count(2)


def test_a_visitor_without_a_leaf_is_erased_too(tmp_path):
    with Running(tmp_path) as running:
        token = participant(running, VISITOR)
        running.ask("datamine", "load-venues", {"file": b64encode(CSV).decode()})
        agent = running.ask("datamine", "join", token=token)["agent"]
        running.ask(agent, "prefer", {"rules": ["rooftop over cellar"]}, token=token)
        running.ask(agent, "nearby", token=token)
        running.post("/api/agents/nobody/join", token=token)
        for visitor in (VISITOR, "ticket-47"):
            assert (
                running.post("/api/agents/datamine/purchase", {"visitor": visitor, "x": 1})[0]
                == 400
            )
        assert holding(tmp_path, VISITOR, "rooftop") == {VISITOR, "rooftop"}
        running.ask("datamine", "withdraw", token=token)
        assert len(running.ask("ams", "list-dead-letters")["letters"]) == 1
        running.run("token", "revoke", VISITOR)
    assert holding(tmp_path, VISITOR, "rooftop") == set()

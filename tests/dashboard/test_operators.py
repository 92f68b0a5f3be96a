"""Who may see what; metrics, OpenAPI and JSON logs."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import aiohttp
import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from adsum import Failed
from tests.dashboard.agents import Break, Pay, Till
from tests.dashboard.conftest import HERE
from tests.running import Running

FILES = ("/", "/static/shell.js", "/static/views/views.css")
OPERATORS = ("/metrics", "/api/sniff", "/api/dashboard/agents", "/api/dashboard/dead-letters")


def key_of(server):
    return parse_qs(urlsplit(server.link).fragment)["key"][0]


@pytest.fixture
async def browser(server):
    jar = aiohttp.CookieJar(unsafe=True)
    async with aiohttp.ClientSession(server.url, cookie_jar=jar) as session:
        yield session


async def test_only_the_sign_in_and_the_health_check_answer_without_a_token(server, browser):
    routes = [route for route in server.app.router.routes() if route.method != "HEAD"]
    answered = set()
    for route in routes:
        path = re.sub(r"\{\w+\}", "form.js", route.resource.canonical)
        if (await browser.request(route.method, path)).status != 401:
            answered.add(path)
    assert answered == {"/healthz", "/sign-in", "/sign-in/form.js"}
    assert (await browser.get("/sign-in/..%2Fshell.js")).status == 404


async def test_the_cookie_opens_files_and_nothing_else(server, browser):
    assert server.tokens.operator_token not in server.link
    response = await browser.post("/sign-in", data=key_of(server))
    assert await response.json() == {"token": server.tokens.operator_token}
    (cookie,) = response.cookies.values()
    assert cookie["httponly"]
    assert (await browser.post("/sign-in", data=cookie.value)).status == 401
    for path in FILES:
        response = await browser.get(path)
        assert response.status == 200
        policy = response.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'; script-src 'self';")
        assert "unsafe" not in policy
    for path in (*OPERATORS, "/api/session", "/openapi.json", "/ws"):
        assert (await browser.get(path)).status == 401
    for path in ("..%2Fsite.py", "%2Fetc%2Fhosts.js", "a%00.js", "missing.js", "x" * 300 + ".js"):
        assert (await browser.get(f"/static/{path}")).status == 404


async def test_revoking_the_operators_token_ends_the_link_and_the_cookie(server, browser):
    await browser.post("/sign-in", data=key_of(server))
    server.tokens.revoke("operator")
    assert (await browser.get("/")).status == 401
    assert (await browser.post("/sign-in", data=key_of(server))).status == 401


async def test_a_participant_cannot_look(server, browser):
    headers = {"Authorization": f"Bearer {server.tokens.issue('ada')}"}
    for path in OPERATORS:
        assert (await browser.get(path, headers=headers)).status == 403


async def scrape(http):
    families = text_string_to_metric_families(await (await http.get("/metrics")).text())
    samples = (sample for family in families for sample in family.samples)
    return {(s.name, s.labels.get("kind"), s.labels.get("state")): s.value for s in samples}


async def test_metrics(server, http, monkeypatch):
    monkeypatch.setattr("adsum.web.census._FRESH", -1)
    platform = server.platform
    await platform.spawn(Till, "spare")
    for till in ("till", "spare", "spare"):
        await platform.ask(till, Pay(amount=1))
    with pytest.raises(Failed):
        await platform.ask("workshop", Break())
    await platform.ams.suspend("workshop")
    await platform.inform("workshop", "later")
    figures = await scrape(http)
    assert figures["adsum_agents", "till", "active"] == 2
    assert figures["adsum_agents", "workshop", "suspended"] == 1
    assert figures["adsum_mailbox_messages", "workshop", None] == 1
    turns = sum(one.turns for one in (await platform.ams.agents()).values() if one.kind == "till")
    assert figures["adsum_turns_total", "till", None] == turns >= 3
    assert figures["adsum_errors_total", "workshop", None] == 1
    assert figures["adsum_dead_letters_total", None, None] == 1
    await platform.ams.kill("spare")
    await platform.ask("till", Pay(amount=1))
    assert (await scrape(http))["adsum_turns_total", "till", None] == turns + 1


async def test_openapi_describes_what_the_endpoints_take_and_give(server, http):
    for _ in range(25):
        await server.platform.spawn(Till)
    document = await (await http.get("/openapi.json")).json()
    for reference in re.findall(r'"#/components/(\w+)/([^"]+)"', json.dumps(document)):
        assert reference[1] in document["components"][reference[0]]
    assert "#/$defs" not in json.dumps(document)

    def valid(value, part):
        schema = part["content"]["application/json"]["schema"]
        schema = schema | {"components": document["components"]}
        return jsonschema.Draft202012Validator(schema).is_valid(value)

    for path, body, accepted in [
        ("workshop/order", {"item": "desk", "address": {"street": "Via Appia"}}, True),
        ("workshop/order", {"item": "desk", "address": {"floor": 2}}, False),
        ("{agent}/pay", {"amount": 2}, True),
        ("ams/list-agents", {}, True),
    ]:
        operation = document["paths"][f"/api/agents/{path}"]["post"]
        response = await http.post(f"/api/agents/{path.format(agent='till')}", json=body)
        assert valid(body, operation["requestBody"]) == response.ok == accepted
        answers = operation["responses"] if accepted else document["components"]["responses"]
        assert valid(await response.json(), answers[str(response.status)])


def test_json_logs(tmp_path):
    with Running(tmp_path, "--no-bundled", "--log-json", HERE / "agents.py") as platform:
        platform.post("/api/agents/workshop/break")
        entry = json.loads(platform.wait_for("raised"))
    assert (entry["level"], entry["message"]) == ("error", "workshop: Workshop.fail raised")
    assert entry["exception"].endswith("RuntimeError: the lathe <b>broke</b>")


def test_private_fields_stay_out_of_sniffers_dead_letters_and_logs(running):
    secret = "41111111"
    order = f'((action (agent-identifier :name workshop) (order :item desk :card "{secret}")))'
    for receiver in ("workshop", "till", "nobody"):
        acl = f"(request :receiver {receiver} :content {json.dumps(order)})"
        assert secret in running.run("send", acl, check=False).stdout
        for card in (secret, [secret]):
            running.post(f"/api/agents/{receiver}/order", {"item": "desk", "card": card})
    running.post("/api/agents/workshop/order", {"item": "unicorn", "card": secret})
    running.wait_for("cannot make")
    sniffed = running.run("sniff", "--recent", "16", "--count", "16", "--json").stdout
    letters = json.dumps(running.ask("ams", "list-dead-letters"))
    for place in (sniffed, letters, running.output):
        assert "unicorn" in place
        assert secret not in place

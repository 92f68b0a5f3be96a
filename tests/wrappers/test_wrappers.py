import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from adsum import Failed, Message, Platform, Refused
from adsum_agents.wrappers import Command, HttpService, PythonObject, Wrapper
from adsum_agents.wrappers.arb import ResourceBroker
from adsum_ontologies import software as s

ECHO = "import sys; print(sys.argv[1]); print(sys.stdin.read())"


class Account:
    closed = 0
    limit: int = 100

    def __init__(self, emit):
        self.emit, self.balance = emit, 0

    def deposit(self, amount: int) -> int:
        if amount < 0:
            raise ValueError("no debts")
        self.balance += amount
        self.emit("changed", self.balance)
        return self.balance

    def _steal(self):
        return "everything"

    def close(self):
        Account.closed += 1


@pytest.fixture
async def tools():
    async def echo(request):
        if request.match_info["name"] == "away":
            raise web.HTTPFound("/items/here")
        return web.json_response(
            [request.match_info["name"], dict(request.query), await request.json()]
        )

    app = web.Application()
    app.router.add_post("/items/{name}", echo)
    async with TestServer(app, host="127.0.0.1") as server, Platform(encode=True) as platform:

        class Tools(Wrapper):
            software = (
                PythonObject(
                    "account", Account, events=["changed"], parameters=["limit"], state=["balance"]
                ),
                Command(
                    "python",
                    {
                        "echo": [sys.executable, "-c", ECHO, "{word}", "<{input}"],
                        "absent": ["/absent/program"],
                        "flood": [sys.executable, "-c", "print('x' * (17 << 20))"],
                        "fail": [sys.executable, "-c", "raise SystemExit('broken')"],
                    },
                ),
                HttpService(
                    "web", str(server.make_url("")), {"put": "POST /items/{name}?q={q} {body}"}
                ),
            )

        await platform.launch({"arb": ResourceBroker, "tools": Tools})
        yield platform


async def opened(client, software):
    instance = await client.ask("tools", s.Init(software=software))

    def call(operation, **arguments):
        return client.ask(
            "tools", s.Invoke(instance=instance, operation=operation, arguments=arguments)
        )

    return instance, call


async def test_an_object_through_its_whole_life(tools):
    instance, call = await opened(tools, "account")
    closed = Account.closed
    async with tools.subscribe("tools", s.SoftwareEvents(instance=instance)) as events:
        assert await call("deposit", amount="5") == 5
        with pytest.raises(Failed, match="no debts"):
            await call("deposit", amount=-1)
        with pytest.raises(Refused, match="amount"):
            await call("deposit", amount="lots")
        with pytest.raises(Refused, match="operations are deposit"):
            await call("_steal")
        await tools.ask("tools", s.SuspendSoftware(instance=instance))
        with pytest.raises(Refused, match="suspended"):
            await call("deposit", amount=1)
        await tools.ask("tools", s.ResumeSoftware(instance=instance))
        assert await call("deposit", amount=1) == 6
        await tools.ask("tools", s.Close(instance=instance))
        assert [event.value async for event in events] == [5, 6]
    assert Account.closed == closed + 1


async def test_arguments_stay_text(tools):
    _, call = await opened(tools, "python")
    word = "$(echo x); `y` {input} *"
    assert await call("echo", word=word, input="-in") == f"{word}\n-in\n"
    with pytest.raises(Refused, match="option"):
        await call("echo", word="--version", input="")
    with pytest.raises(Refused, match="takes input, word"):
        await call("echo", word="a")
    with pytest.raises(Failed, match="exit status 1: broken"):
        await call("fail")
    with pytest.raises(Failed, match="cannot run /absent/program"):
        await call("absent")
    with pytest.raises(Failed, match="over 16 MiB"):
        await call("flood")
    _, call = await opened(tools, "web")
    assert await call("put", name="a/b?", q="&x=1", body={"n": 1}) == [
        "a/b?",
        {"q": "&x=1"},
        {"n": 1},
    ]
    with pytest.raises(Refused):
        await call("put", name="..", q="", body=1)
    with pytest.raises(Failed, match="302"):
        await call("put", name="away", q="", body=1)


async def test_achieve_sets_only_the_listed_parameters(tools):
    instance, _ = await opened(tools, "account")
    for wrong, reason in (({"balance": 9}, "parameters are limit"), ({"limit": "x"}, "integer")):
        with pytest.raises(Refused, match=reason):
            await tools.ask("tools", s.Achieve(instance=instance, parameters=wrong))
    achieve = s.Achieve(instance=instance, parameters={"limit": "7"})
    assert await tools.ask("tools", achieve) == {"limit": 7}

    instance, call = await opened(tools, "python")
    await tools.ask("tools", s.Achieve(instance=instance, parameters={"word": "-x", "input": "b"}))
    assert await call("echo", word="a") == "a\nb\n"
    with pytest.raises(Refused, match="option"):
        await call("echo")


async def test_a_stored_state_outlives_the_platform_and_is_its_owners_alone(tmp_path):
    class Bank(Wrapper):
        software = (PythonObject("account", Account, parameters=["limit"], state=["balance"]),)

    async with Platform(data=tmp_path) as platform:
        await platform.spawn(Bank, "tools")
        instance, call = await opened(await platform.attach("ann", operator=False), "account")
        await call("deposit", amount=5)
        await platform.ask("tools", s.StoreSoftware(instance=instance, name="monday"))
        await call("deposit", amount=50)
    async with Platform(data=tmp_path) as platform:
        await platform.spawn(Bank, "tools")
        ann, bob = [await platform.attach(name, operator=False) for name in ("ann", "bob")]
        instance, call = await opened(ann, "account")
        await ann.ask("tools", s.RestoreSoftware(instance=instance, name="monday"))
        assert await call("deposit", amount=1) == 6
        instance, _ = await opened(bob, "account")
        with pytest.raises(Refused, match="nothing is stored"):
            await bob.ask("tools", s.RestoreSoftware(instance=instance, name="monday"))
        with pytest.raises(Refused, match="too many"):
            for name in range(17):
                await bob.ask("tools", s.StoreSoftware(instance=instance, name=str(name)))


async def test_a_participant_has_only_its_own_instances_and_entries(tools):
    instance, _ = await opened(tools, "account")
    guest = await tools.attach("guest", operator=False)
    for to, action in (
        ("tools", s.Close(instance=instance)),
        ("tools", s.Init(software="os")),
        ("arb", s.DeregisterSoftware(name="account")),
    ):
        with pytest.raises(Refused):
            await guest.ask(to, action)


async def test_the_broker_lists_a_wrapper_until_it_ends(tools):
    assert [one.name for one in await tools.query_ref("arb", s.FindSoftware(type="http"))] == [
        "web"
    ]
    await tools.ams.kill("tools")
    assert not await tools.query_if("arb", s.Registered(name="web"))


async def test_every_action_in_sl(tools):
    async def say(to, content, act="request"):
        await tools.send(Message(act, receiver=to, content=f"({content})", language="fipa-sl"))
        while (reply := await tools.receive()).performative == "agree":
            pass
        assert reply.performative == "inform", reply
        return reply.content

    listing = "(software-description :name x :type y)"
    for action in ("register-software", "modify-description"):
        await say("arb", f"({action} :description {listing})")
    assert ":name x" in await say("arb", "(find-software :type y)", "query-ref")
    await say("arb", "(deregister-software :name x)")
    assert "(not" in await say("arb", "(registered :name x)", "query-if")
    instance = (await say("tools", "(init :software account)")).split()[-1].rstrip(")")
    invoke = f"(invoke :instance {instance} :operation deposit :arguments (map :amount 7))"
    assert (await say("tools", invoke)).endswith(" 7))")
    achieve = f"(achieve :instance {instance} :parameters (map :limit 3))"
    assert ":limit 3" in await say("tools", achieve)
    for action in ("store-software", "restore-software"):
        await say("tools", f"({action} :instance {instance} :name before)")
    for action in ("suspend-software", "resume-software", "close"):
        await say("tools", f"({action} :instance {instance})")

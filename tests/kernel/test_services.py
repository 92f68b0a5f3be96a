import asyncio
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum import AID, Agent, Concept, Failed, Message, Platform, Private, Refused
from adsum.services.matching import keys, keys_suffice, matches
from adsum_ontologies import control
from adsum_ontologies.management import (
    AMSAgentDescription,
    DFAgentDescription,
    Modify,
    Property,
    ServiceDescription,
)
from tests.kernel.cast import Counter, Greeter, Listener, Note

BOB = "(agent-identifier :name bob@adsum)"
SHOP = (
    "(service-description :name shop :type selling :properties (set (property :name n :value 4)))"
)
ENTRY = f"(df-agent-description :name {BOB} :services (set {SHOP}))"
ALL = "(search-constraints :max-results -1)"


async def manage(client, service, function):
    content = f"((action (agent-identifier :name {service}) {function}))"
    await client.send(
        Message(
            "request",
            receiver=service,
            content=content,
            language="fipa-sl0",
            ontology="FIPA-Agent-Management",
        )
    )
    reply = await client.receive()
    return f"{reply.performative} {reply.content}"


def outcome(reply):
    """The act, and what follows the repeated action."""
    act, content = reply.split(" ", 1)
    if content.startswith("((done"):
        return "done"
    depth = 0
    start = content.index("(action")
    for end, character in enumerate(content[start:], start):
        depth += {"(": 1, ")": -1}.get(character, 0)
        if not depth:
            return f"{act} {content[end + 1 : -1].strip()}"
    return reply


async def test_the_df_speaks_fipa_agent_management(platform):
    bob = await platform.attach("bob", operator=False)
    untyped = f"(df-agent-description :name {BOB} :services (set (service-description :name x)))"
    script = [
        (f"(modify {ENTRY})", "failure not-registered"),
        (f"(register {untyped})", "refuse (missing-parameter service-description type)"),
        ("(register (df-agent-description))", "refuse (missing-parameter df-agent-description"),
        ("(register)", "refuse (missing-argument"),
        ("(get-description)", "refuse (unsupported-function"),
        (f"(register {ENTRY.replace('bob', 'eve')})", "refuse unauthorised"),
        (f"(register {ENTRY})", "done"),
        (f"(register {ENTRY})", "failure already-registered"),
        (f"(modify {ENTRY})", "done"),
        (
            f"(search (df-agent-description :services (set {SHOP})) {ALL})",
            f"inform (sequence {ENTRY}",
        ),
        (f"(search {ENTRY.replace('4', '5')} {ALL})", "inform (sequence)"),
        (f"(deregister (df-agent-description :name {BOB}))", "done"),
        (f"(deregister (df-agent-description :name {BOB}))", "failure not-registered"),
    ]
    for function, expected in script:
        assert outcome(await manage(bob, "df", function)).startswith(expected), function


async def test_the_ams_speaks_fipa_agent_management(platform):
    await platform.spawn(Greeter)
    guest = await platform.attach("guest", operator=False)

    def entry(name, state):
        return f"(ams-agent-description :name (agent-identifier :name {name}) :state {state})"

    script = [
        (platform, "(get-description)", "inform (sequence (ap-description :name adsum"),
        (platform, f"(register {entry('far@away', 'active')})", "done"),
        (platform, f"(register {entry('far@away', 'active')})", "failure already-registered"),
        (platform, f"(register {entry('x@y', 'odd')})", "refuse (unrecognised-parameter-value"),
        (guest, f"(modify {entry('greeter', 'suspended')})", "refuse unauthorised"),
        (platform, f"(modify {entry('greeter', 'suspended')})", "done"),
        (
            guest,
            f"(search (ams-agent-description :state suspended) {ALL})",
            f"inform (sequence {entry('greeter@adsum', 'suspended')})",
        ),
        (platform, f"(deregister {entry('far@away', 'active')})", "done"),
        (platform, f"(modify {entry('far@away', 'active')})", "failure not-registered"),
    ]
    for client, function, expected in script:
        assert outcome(await manage(client, "ams", function)).startswith(expected), function


async def test_a_search_gives_one_result_unless_asked_for_more(platform):
    for _ in range(3):
        await platform.spawn(Greeter)
    reply = await manage(platform, "df", "(search (df-agent-description) (search-constraints))")
    assert reply.count("service-description") == 1
    assert len(await platform.df.find("greeting", limit=2)) == 2
    assert len(await platform.df.find("GREETING")) == 3


async def test_a_lease_lapses_and_each_change_is_heard_once(platform):
    ada = await platform.attach("ada")
    async with platform.df.watch("tea") as changes:
        assert await anext(changes) == ()
        await ada.df.register("tea", lease=10)
        await asyncio.sleep(9)
        await ada.df.modify("tea", lease=10)
        await asyncio.sleep(9)
        assert await platform.df.find("tea") == ["ada@adsum"]
        await asyncio.sleep(2)
        assert await platform.df.find("tea") == []
        await ada.df.register("tea")
        ada.close()
        heard = [bool((await anext(changes))[0].services) for _ in range(5)]
        assert heard == [True, True, False, True, False]
    await asyncio.sleep(1)
    assert not platform.directory._waiting


async def test_life_cycle_commands_on_others_need_the_operator(platform):
    await platform.spawn(Greeter)
    guest = await platform.attach("guest", operator=False)
    for action in (
        control.Kill(agent="greeter"),
        control.Suspend(agent="greeter"),
        control.Spawn(kind="greeter"),
        control.Inspect(agent="greeter"),
        control.ListDeadLetters(),
    ):
        with pytest.raises(Refused, match="operator"):
            await guest.ask("ams", action)
    with pytest.raises(Refused, match="part of the platform"):
        await platform.ams.kill("df")


async def test_the_ams_spawns_and_describes_installed_classes(platform):
    platform.install(Counter, Greeter)
    assert await platform.ams.spawn("counter", "c", state={"total": 4}) == "c@adsum"
    assert (await platform.ask("ams", control.Inspect(agent="c"))).state["total"] == 4
    manual = await platform.ams.describe(await platform.ams.spawn("greeter"))
    assert (manual.doc, manual.services) == ("Says hello.", ("greeting",))
    assert manual.handlers[0].content_schema["required"] == ["name"]
    with pytest.raises(Refused, match="not installed"):
        await platform.ams.spawn("os.system")
    with pytest.raises(Refused, match="wrong settings"):
        await platform.ams.spawn("greeter", colour="red")


async def test_a_dead_letter_hides_private_fields_and_can_be_resent(platform):
    class Login(Concept):
        password: Annotated[str, Private]

    for content in (Login(password="hunter2"), "((login :password hunter2))", "(login hunter2 ("):
        with pytest.raises(Failed):
            await platform.send(Message("inform", receiver="nobody", content=content))
    with pytest.raises(Failed):
        await platform.inform("listener", Note(n=1))
    listing = await platform.ask("ams", control.ListDeadLetters())
    assert listing.total == 4
    assert "hunter2" not in listing.model_dump_json()
    listener = await platform.spawn(Listener)
    await platform.ask("ams", control.Resend(number=4))
    await platform.settle()
    assert (listener.heard, len(platform.dead_letters)) == ([1], 3)


def test_all_slots_of_a_service_template_must_be_met_by_one_service():
    shop = ServiceDescription(name="shop", type="selling")
    post = ServiceDescription(name="post", type="shipping")
    entry = DFAgentDescription(name=AID("bob@p", ["u1", "u2"]), services=(shop, post))

    def wanted(*services, **slots):
        return matches(DFAgentDescription(services=services, **slots), entry)

    assert wanted(post, shop)
    assert not wanted(ServiceDescription(name="shop", type="shipping"))
    assert not wanted(ServiceDescription(type="sell"))
    assert wanted(name=AID("bob@p", ["u2"]))
    assert not wanted(name=AID("bob@p", ["u2", "u1"]))
    assert not matches(Property(name="n", value=1), Property(name="n", value=True))
    assert not matches(Property(name="n", value="42"), Property(name="n", value=42))
    assert not matches(Property(name="N"), Property(name="n", value=42))


words = st.sampled_from(["a", "A", "b"])
few = st.lists(words, max_size=2)
facts = st.builds(Property, name=words, value=st.sampled_from([None, 1, 1.0, True, "a", (1, 2)]))
services = st.builds(
    ServiceDescription,
    type=st.none() | words,
    languages=few,
    properties=st.lists(facts, max_size=1),
)
entries = st.builds(DFAgentDescription, services=st.lists(services, max_size=2), protocols=few)


@given(st.lists(entries, max_size=12), st.lists(entries, max_size=6))
def test_the_index_finds_what_a_scan_finds(listed, templates):
    async def check():
        async with Platform() as platform:
            directory = platform.directory
            for n, entry in enumerate(listed):
                directory.put(f"a{n % 8}", entry)
            for template in (*templates, *listed):
                scan = [entry for entry in directory.entries.values() if matches(template, entry)]
                assert list(directory.search(template)) == scan

    asyncio.run(check())


WORDS = st.none() | st.sampled_from(["a", "A", "b"])
LISTS = st.lists(st.sampled_from(["a", "B"]), max_size=2).map(tuple)
SERVICES = st.builds(ServiceDescription, name=WORDS, type=WORDS, protocols=LISTS)
ENTRIES = st.builds(
    DFAgentDescription, services=st.lists(SERVICES, max_size=2).map(tuple), languages=LISTS
)


@given(ENTRIES, st.lists(ENTRIES, min_size=10, max_size=10))
def test_the_index_alone_decides_only_where_it_agrees_with_matching(template, entries):
    for entry in entries:
        has_keys = set(keys(template)) <= set(keys(entry))
        assert has_keys >= matches(template, entry)
        if keys_suffice(template):
            assert has_keys == matches(template, entry)


async def test_the_ams_finds_a_name_in_any_letter_case(platform):
    await platform.launch({"Bob": Greeter, "eve": Greeter})
    for name in ("Bob", "bob", "BOB@ADSUM"):
        assert [entry.name for entry in await platform.ams.search(name)] == ["Bob@adsum"]
    assert await platform.ams.search("bobby") == ()
    assert len(await platform.ams.search(limit=3)) == 3
    assert await platform.ams.search(limit=0) == ()


async def test_a_state_may_be_given_in_any_letter_case(platform):
    await platform.spawn(Greeter)
    entry = AMSAgentDescription(name="greeter", state="Suspended")
    await platform.ask("ams", Modify(description=entry))
    assert (await platform.ams.agents())["greeter"].state == "suspended"


class Shy(Agent):
    unlisted = True


async def test_a_participant_sees_nothing_of_the_others(platform):
    await platform.launch({"greeter": Greeter, "monitor": Shy})
    ada, _ = [await platform.attach(name, operator=False) for name in ("ada", "evelyn")]
    async with Platform(node="ada", join=platform) as own:
        await own.spawn(Shy, "mine")
        async with Platform(node="carol", join=platform) as other:
            await other.spawn(Listener, "pocket")
            assert {"monitor", "pocket", "evelyn"} < set(await platform.ams.agents())
            assert await platform.ams.search("pocket")
            assert set(await ada.ams.agents()) == {"ams", "df", "greeter", "ada", "mine"}
            assert set(await own.ams.agents()) == {"ams", "df", "greeter", "mine"}
            assert await ada.ams.search("pocket") == await ada.ams.search("monitor") == ()
            nodes = await ada.ams.nodes()
            assert {name: node.agents for name, node in nodes.items()} == {"main": None, "ada": 1}
            for steward in ("node:carol", "node:main"):
                with pytest.raises(Refused):
                    await ada.ask(steward, control.ListAgents())
            for name, hinted in (("greetr", True), ("monitr", 0), ("pockt", 0), ("evelin", 0)):
                with pytest.raises(Failed) as failed:
                    await ada.inform(name, Note(n=1))
                assert ("did you mean" in str(failed.value)) == hinted

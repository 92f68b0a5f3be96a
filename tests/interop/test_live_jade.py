"""Against a real JADE 4.6, whose class path is in `JADE_JAR`. Needs JDK 17 or later."""

import itertools
import os
from pathlib import Path

import pytest

from adsum import AID, Failed, Message, Refused
from adsum_ontologies.management import (
    AMSAgentDescription,
    GetDescription,
    Property,
    Search,
    ServiceDescription,
)
from tests.interop.jade import compile_agents, running_jade
from tests.interop.shop import Buy, Price, Quote, Seller, Stock, gated

pytestmark = pytest.mark.skipif(
    not os.environ.get("JADE_JAR"), reason="set JADE_JAR to run against a real JADE"
)

_numbers = itertools.count()


@pytest.fixture(scope="module")
def jade(tmp_path_factory):
    classes = tmp_path_factory.mktemp("jade")
    compile_agents((Path(__file__).parent / "java").glob("*.java"), classes)
    agents = ["driver:Driver", "cheap:Seller(8)", "dear:Seller(9.5)"]
    with running_jade("jade", agents, classes) as url:
        yield url


@pytest.fixture
async def ours(jade):
    async with gated(f"py{next(_numbers)}", peers=[f"jade={jade}"]) as platform:
        platform.seller = await platform.spawn(Seller, "seller")
        platform.home = platform.aid.platform
        platform.lost = []
        yield platform
        assert [str(letter.reason) for letter in platform.dead_letters] == platform.lost


async def command(platform, text):
    await platform.send(Message("request", receiver="driver@jade", content=text, ontology="driver"))
    return await report(platform)


async def report(platform):
    return (await platform.receive()).content


async def test_jade_registers_with_our_df(ours, jade):
    assert await command(ours, "register tours") == "driver@jade"
    [entry] = await ours.df.search("tours")
    assert entry.name.addresses == (jade,)
    assert entry.services[0].properties == (Property(name="stock", value=42),)
    assert "already-registered" in await command(ours, "register tours")
    await command(ours, "modify walks")
    assert await ours.df.find("walks") == ["driver@jade"]
    assert await command(ours, "deregister") == "done"
    assert await ours.df.find("walks") == []


async def test_we_register_with_jades_df(ours):
    df = ours.df.at("df@jade")
    service = ServiceDescription(name="a b", type="maps", properties=(Property(name="n", value=1),))
    await df.register(service, lease=600)
    [entry] = await df.search("maps")
    assert (entry.name, entry.services) == (ours.aid, (service,))
    with pytest.raises(Failed) as failed:
        await df.register("maps")
    assert failed.value.reason.code == "already-registered"
    await df.modify("atlases")
    assert await command(ours, "search-from-home atlases 0") == f"[{ours.aid}/1]"
    await df.deregister()
    assert await df.find("atlases") == []


async def test_df_search_in_both_directions(ours):
    assert await command(ours, "search books") == f"[seller@{ours.home}/1]"
    assert await command(ours, "search nothing") == "[]"
    assert sorted(await ours.df.at("df@jade").find("books")) == ["cheap@jade", "dear@jade"]


async def test_jade_subscribes_to_our_df(ours):
    assert await command(ours, "subscribe books") == f"[seller@{ours.home}/1]"
    await ours.spawn(Seller, "new")
    assert await report(ours) == f"[new@{ours.home}/1]"
    await ours.ams.kill("new")
    assert (await report(ours)).endswith(" left]")
    assert ours.directory._waiting
    assert await command(ours, "unsubscribe") == "done"
    await command(ours, "search books")
    assert not ours.directory._waiting


async def test_we_subscribe_to_jades_df(ours):
    df = ours.df.at("df@jade")
    async with df.watch("books") as changes:
        assert len(await anext(changes)) == 2
    async with df.watch("globes") as changes:
        await df.register("globes")
        assert [entry.name for entry in await anext(changes)] == [ours.aid]
        await df.deregister()
        assert [entry.services for entry in await anext(changes)] == [()]
    ours.node.router.pending.clear()  # from now on, an update would be a dead letter
    await df.register("globes")
    await df.deregister()


async def test_ams_search_in_both_directions(ours, jade):
    assert "ams active, df active, seller active" in await command(ours, "ams-search")
    found = await ours.ask("ams@jade", Search(template=AMSAgentDescription(state="active")))
    assert {"ams@jade", "df@jade", "driver@jade"} <= {entry.name for entry in found}
    description = await ours.ask("ams@jade", GetDescription())
    assert description.ap_services[0].addresses == (jade,)


async def test_jade_requests(ours):
    assert await command(ours, "quote seller Dune") == "10.0"
    assert await command(ours, "quote seller -") == "refused"
    assert await command(ours, "quote nobody Dune") == f"failure from ams@{ours.home}"
    ours.lost = ["no agent is named 'nobody'"]


async def test_we_request(ours):
    assert await ours.ask("Cheap@jade", Quote(title='The "Idiot", 日本')) == Price(euros=8)
    with pytest.raises(Refused, match="which book"):
        await ours.ask("cheap@jade", Quote(title=""))
    with pytest.raises(Failed, match="not found"):
        await ours.ask("nobody@jade", Quote(title="Dune"))


async def test_jade_calls_for_proposals(ours):
    loser = await ours.spawn(Seller, "loser", state=Stock(price=12))
    assert "Dune for 10.0" in await command(ours, "buy seller loser")
    await loser.rejected.wait()


async def test_we_call_for_proposals(ours):
    sellers = sorted(await ours.df.at("df@jade").find("books"))
    async with ours.call_for_proposals(sellers, Buy(title="Dune")) as bids:
        assert [bid.offer for bid in bids] == [Price(euros=8), Price(euros=9.5)]
        assert await bids[0].accept() == "sold by cheap"
    assert await report(ours) == "dear lost"


async def test_we_federate_with_jade(ours):
    ours.gateway.federation.join(AID("df@jade"))
    await ours.gateway.federation.joined()
    everyone = ["cheap@jade", "dear@jade", f"seller@{ours.home}"]
    assert sorted(await ours.df.find("books", depth=-1)) == everyone
    assert len(await ours.df.find("books", depth=1, limit=2)) == 2
    for depth, count in ((0, 2), (1, 3), (5, 3)):
        seen = await command(ours, f"search-from-home books {depth}")
        assert seen == f"[{', '.join(f'{name}/1' for name in everyone[:count])}]"
    await ours.gateway.federation.leave()
    assert await ours.df.at("df@jade").find("fipa-df") == []


async def test_jade_federates_with_us_and_links_two_platforms(ours, jade):
    assert await command(ours, "federate") == "INFORM"
    async with gated("far", federate=[f"jade={jade}"]) as far:
        await far.spawn(Seller, "seller")
        await far.gateway.federation.joined()
        assert "seller@far" not in await ours.df.find("books", depth=1)
        assert "seller@far" in await ours.df.find("books", depth=2)
        assert "seller@far" in await ours.df.find("books", depth=-1)


async def test_a_burst_of_1000_in_each_direction(ours):
    numbers = list(map(str, range(1000)))
    assert [await command(ours, "burst 1000")] + [await report(ours) for _ in range(999)] == numbers
    for number in numbers:
        await ours.send(
            Message("inform", receiver="driver@jade", content=number, ontology="driver")
        )
    assert await command(ours, "heard") == f"[{', '.join(numbers)}]"


@pytest.mark.parametrize(
    "text", ['say "hi"', "two\nlines", "back\\slash", "x" * 500_000], ids=range(4)
)
async def test_text_comes_back_from_jade(ours, text):
    assert await command(ours, text) == text

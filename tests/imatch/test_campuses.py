from contextlib import AsyncExitStack

import pytest

from adsum import AID, Platform, Refused
from adsum.transport.fipa_http import FipaHttp
from adsum_agents.imatch.agent import IMatch
from adsum_ontologies import imatch as say
from tests.imatch.campus import User, introduce


async def test_two_federated_campuses_introduce_rate_and_forget():
    async with AsyncExitStack() as stack:
        north, south, stranger = [
            await stack.enter_async_context(Platform(name)) for name in ("north", "south", "other")
        ]
        door = await north.use(FipaHttp(north))
        gateway = await south.use(FipaHttp(south, federate=[f"north={door.url}"]))
        await gateway.federation.joined()
        for campus in north, south:
            await campus.spawn(IMatch, "imatch")
        offering = {"interests": "neural networks", "offers": ["internship"], "name": "Zoë (lab)"}
        ada = await User.join(south, "ada", interests="deep learning", seeks=["internship"])
        lab = await User.join(north, "lab", features=["funded"], **offering)

        mine, theirs = await introduce(ada, lab)
        assert mine.partner == say.Card(name="Zoë (lab)", features=["funded"])
        assert (mine.contact, theirs.contact) == ("lab-phone", "ada-phone")
        await ada.ask(say.Rate(match=mine.id, stars=5))
        assert (await north.ask("imatch", say.ReputationOf(member="lab"))).ratings == 1
        held = (await ada.ask(say.ExportData())).matchmakers
        assert {one.campus: len(one.ratings_given) for one in held} == {"north": 1, "south": 0}

        await stranger.use(FipaHttp(stranger))
        for name, agent, action in (
            ("imatch-eve", "imatch", say.Shortlist(role="internship", interests="AI")),
            ("lab", "imatch-lab", say.Show()),
            ("eve", "imatch", say.Join()),
        ):
            async with await stranger.attach(name) as client:
                with pytest.raises(Refused) as caught:
                    await client.ask(AID(f"{agent}@north", door.url), action)
            assert caught.value.reason.code == "unauthorised"

        assert await ada.ask(say.EraseData()) == say.Erased()
        assert (await lab.show()).matches == ()
        assert (await north.ask("imatch", say.ReputationOf(member="lab"))).ratings == 0

import asyncio

from adsum import Platform
from adsum_agents.imatch.agent import IMatch
from adsum_ontologies import imatch as say
from tests.imatch.campus import User, introduce

HERE = say.Place(lat=1, lon=2)


async def test_a_negotiation_goes_on_after_a_restart(tmp_path):
    async with Platform(data=tmp_path) as platform:
        await platform.spawn(IMatch, "imatch")
        ben = await User.join(platform, "ben", interests="algebra", offers=["tutor"])
        await ben.client.ask("imatch", say.Advertise(id="me", name="[tutor=algebra]", place=HERE))
        ada = await User.join(platform, "ada", ["funded"], interests="algebra", seeks=["tutor"])
        await ben.match()
        await ada.decide()
    async with Platform(data=tmp_path) as platform:
        await platform.spawn(IMatch, "imatch")
        for user in ada, ben:
            user.client = await platform.attach(user.name, operator=False)
        assert (await ada.ask(say.CompareOptions(first=["funded"]))).verdict == "first"
        await ben.decide()
        match = await ada.match("introduced")
        await ada.ask(say.Rate(match=match.id, stars=5))
        (found,) = await platform.ask("imatch", say.Locate(query="[tutor=*]"))
        assert (match.contact, found.reputation > 0.85) == ("ben-phone", True)


async def test_erasing_leaves_nothing_in_the_data_folder(tmp_path):
    def traces():
        stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
        return [word for word in (b"zelda", b"Zelda", b"xylophones", b"quirky") if word in stored]

    async with Platform(data=tmp_path) as platform:
        await platform.spawn(IMatch, "imatch")
        tutoring = {"interests": "algebra", "offers": ["tutor"]}
        await User.join(platform, "unwilling", requires=["graduate"], **tutoring)
        await User.join(platform, "unwanted", **tutoring)
        ben = await User.join(platform, "ben", features=["remote"], **tutoring)
        profile = {"interests": "algebra, xylophones", "seeks": ["tutor"], "offers": ["tutor"]}
        zelda = await User.join(platform, "zelda", ["quirky"], requires=["remote"])
        await zelda.ask(say.SetProfile(name="Zelda", **profile))
        await zelda.client.ask("imatch", say.Advertise(id="me", name="[a=b]", place=HERE))
        match, _ = await introduce(zelda, ben)
        for user in zelda, ben:
            await user.ask(say.Rate(match=match.id, stars=4))
        assert len(traces()) == 4
        assert await zelda.ask(say.EraseData()) == say.Erased()
        async with asyncio.timeout(120):
            while traces():  # noqa: ASYNC110
                await asyncio.sleep(0.05)
    assert traces() == []

"""Many users at once."""

import asyncio
from collections import Counter

import pytest

from adsum_agents.imatch import pacing, planner, shortlists
from adsum_agents.imatch.agent import IMatch
from adsum_ontologies import imatch as say
from tests.imatch.campus import User


@pytest.fixture
async def campus(platform):
    await platform.spawn(IMatch, "imatch")
    return platform


async def crowd(campus, prefix, count, **profile):
    joining = (User.join(campus, f"{prefix}{n}", **profile) for n in range(count))
    users = await asyncio.gather(*joining)
    await asyncio.sleep(30)
    return users


async def test_seekers_with_one_interest_all_find_somebody(campus, monkeypatch):
    monkeypatch.setattr(planner, "MOST_CALLS", 3)
    monkeypatch.setattr(shortlists, "FEW_LISTINGS", 0)
    await crowd(campus, "tutor", 45, interests="algebra", offers=["tutor"])
    students = await crowd(campus, "student", 40, interests="algebra", seeks=["tutor"])
    assert [len((await user.show()).matches) for user in students] == [3] * 40
    assert not list(campus.dead_letters)


async def test_somebody_who_is_full_is_not_called_until_there_is_room(campus, monkeypatch):
    monkeypatch.setattr(planner, "MOST_CALLS", 1)
    (tutor,) = await crowd(campus, "tutor", 1, interests="algebra", offers=["tutor"])
    await crowd(campus, "early", 1, interests="algebra", seeks=["tutor"])
    carried = []
    with campus.node.router.traffic.listen(carried.append):
        (late,) = await crowd(campus, "late", 1, interests="algebra", seeks=["tutor"])
    assert "cfp" not in {mail.act for mail in carried}
    await tutor.decide(accept=False)
    await asyncio.sleep(30)
    assert len((await late.show()).matches) == 1


async def test_a_search_goes_on_past_a_shortlist_of_refusals(campus):
    offer = {"offers": ["tutor"]}
    await crowd(campus, "picky", 20, interests="algebra", requires=["graduate"], **offer)
    await crowd(campus, "willing", 1, interests="algebra, chess, poetry", **offer)
    (ada,) = await crowd(campus, "ada", 1, interests="algebra", seeks=["tutor"])
    assert [match.partner.name for match in (await ada.show()).matches] == ["willing0"]


@pytest.mark.parametrize(
    ("rules", "chosen", "calls"), [([], "plain", 3), (["funded"], "funded", 20)]
)
async def test_calls_end_when_nobody_left_could_be_better(campus, rules, chosen, calls):
    await crowd(campus, "plain", 17, interests="algebra", offers=["tutor"])
    await crowd(
        campus, "funded", 3, interests="algebra, chess", offers=["tutor"], features=["funded"]
    )
    carried = []
    with campus.node.router.traffic.listen(carried.append):
        (ada,) = await crowd(campus, "ada", 1, rules=rules, interests="algebra", seeks=["tutor"])
    names = [match.partner.name.rstrip("0123456789") for match in (await ada.show()).matches]
    assert names == [chosen] * 3
    acts = Counter(mail.act for mail in carried)
    assert (acts["cfp"], acts["reject-proposal"]) == (calls, calls - 3)


async def test_joins_outwait_their_deadline_and_make_one_agent_each(campus, monkeypatch):
    spawn = IMatch.spawn

    async def slowly(*arguments, **named):
        await asyncio.sleep(5)
        return await spawn(*arguments, **named)

    monkeypatch.setattr(pacing, "AT_ONCE", 2)
    monkeypatch.setattr(IMatch, "spawn", slowly)
    owners = [f"u{n // 2}" for n in range(40)]
    joined = await asyncio.gather(*(campus.ask("imatch", say.Join(owner=one)) for one in owners))
    assert [one.agent for one in joined] == [f"imatch-{owner}" for owner in owners]


async def test_a_queue_admits_a_few_in_order_and_outwaits_nobody(campus, monkeypatch):
    monkeypatch.setattr(pacing, "AT_ONCE", 2)
    loop, entered = asyncio.get_running_loop(), []
    start = loop.time()

    async def work(seconds):
        async with pacing.queued("test"):
            entered.append(round(loop.time() - start))
            await asyncio.sleep(seconds)

    await asyncio.gather(*map(work, [3, 100, 100, 1, 1, 1, 1]))
    assert entered == [0, 0, 3, 10, 11, 12, 13]

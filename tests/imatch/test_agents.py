import asyncio
from datetime import timedelta

import pytest

from adsum import NotUnderstood, Refused
from adsum_agents.imatch import demo
from adsum_agents.imatch.agent import IMatch
from adsum_agents.imatch.planner import Dossier, options
from adsum_ontologies import imatch as say
from tests.imatch.campus import User, introduce

HERE = say.Place(lat=42.36, lon=-71.09)


def north(metres):
    return say.Place(lat=HERE.lat + metres / 111_195, lon=HERE.lon)


@pytest.fixture
async def campus(platform):
    await platform.spawn(IMatch, "imatch")
    return platform


async def tutor(campus, name, interests="neural networks", **profile):
    user = await User.join(campus, name, interests=interests, offers=["tutor"], **profile)
    await asyncio.sleep(1)
    return user


@pytest.fixture
async def pair(campus):
    ben = await tutor(campus, "ben")
    return await User.join(campus, "ada", interests="deep learning", seeks=["tutor"]), ben


async def refusal(asking):
    with pytest.raises(Refused) as caught:
        await asking
    return caught.value.reason


async def test_contact_details_pass_only_when_both_accept(pair):
    ada, ben = pair
    assert "neural networks" in (await ada.match()).because
    await ada.decide()
    await asyncio.sleep(3600)
    assert "ada-phone" not in (await ben.ask(say.ExportData())).model_dump_json()
    assert (await ben.match()).partner.name == "ada"
    await ben.decide()
    assert (await ada.match("introduced")).contact == "ben-phone"
    assert (await ben.match("introduced")).contact == "ada-phone"


async def test_a_declined_match_closes_and_is_not_made_again(pair):
    ada, ben = pair
    await ada.decide()
    await ben.decide(accept=False)
    await asyncio.sleep(3 * 3600)
    for user in pair:
        (match,) = (await user.show()).matches
        assert (match.status, match.contact) == ("closed", None)
    assert (await refusal(ada.ask(say.Decide(match=match.id, accept=False)))).code == "settled"


async def test_an_acceptance_can_be_taken_back_until_the_other_accepts(pair):
    ada, ben = pair
    match = await ada.decide()
    await asyncio.sleep(1)
    await ada.ask(say.Decide(match=match.id, accept=False))
    assert (await ben.match("closed")).contact is None


async def test_a_decision_waits_for_an_absent_partner(campus, pair):
    ada, ben = pair
    await ben.decide()
    await campus.ams.suspend(ben.agent)
    await ada.decide()
    await asyncio.sleep(600)
    await campus.ams.resume(ben.agent)
    assert (await ben.match("introduced")).contact == "ada-phone"


async def test_private_preferences_choose_among_the_bids(campus):
    for number in range(6):
        await tutor(campus, f"t{number}", features=["Funded"] * (number % 2) + ["remote"])
    await tutor(campus, "far", features=["funded"])
    await tutor(campus, "picky", features=["funded", "remote"], requires=["graduate"])
    await tutor(campus, "other", interests="medieval history", features=["funded", "remote"])
    seeking = {"interests": "deep learning", "seeks": ["tutor"], "requires": ["remote"]}
    ada = await User.join(campus, "ada", ["funded over unfunded"], **seeking)
    overview = await ada.until(lambda overview: len(overview.matches) == 3)
    assert {match.partner.name for match in overview.matches} == {"t1", "t3", "t5"}


async def test_a_seeker_hears_at_once_of_somebody_who_joins_later(campus):
    ada = await User.join(campus, "ada", interests="deep learning", seeks=["tutor"])
    await asyncio.sleep(600)
    await tutor(campus, "ben")
    assert [match.partner.name for match in (await ada.show()).matches] == ["ben"]


async def test_two_seekers_of_a_study_partner_make_one_match(campus):
    profile = {"interests": "calculus", "seeks": ["study-partner"]}
    users = await asyncio.gather(*(User.join(campus, name, **profile) for name in ("a", "b")))
    await introduce(*users)
    await asyncio.sleep(7200)
    assert [len((await user.show()).matches) for user in users] == [1, 1]


async def test_preferences_never_leave_the_personal_agent(campus):
    carried = []
    with campus.node.router.traffic.listen(carried.append):
        ben = await tutor(campus, "ben", rules=["secretive"])
        ada = await User.join(campus, "ada", ["secretive"], interests="AI", seeks=["tutor"])
        match, _ = await introduce(ada, ben)
        await ada.ask(say.Rate(match=match.id, stars=5))
    between = [mail for mail in carried if not {mail.sender, mail.to} & {"ada", "ben"}]
    assert {"cfp", "propose", "accept-proposal"} <= {mail.act for mail in between}
    said = repr([mail.content for mail in between])
    assert "ada-phone" in said
    assert "secretive" not in said
    assert "utility" not in said


async def test_a_participant_reaches_nobody_elses_data(campus, pair):
    ada, ben = pair
    match = (await ada.match()).id
    for action in (
        say.Show(),
        say.ExportData(),
        say.EraseData(),
        say.SetProfile(name="x"),
        say.SetRules(),
        say.NextQuestion(),
        say.AnswerQuestion(question="a", choice="first"),
        say.CompareOptions(),
        say.Decide(match=match, accept=True),
        say.Rate(match=match, stars=1),
        say.NotifyBy(),
        say.Watch(query="[a=b]"),
        say.Unwatch(query="[a=b]"),
        say.Arrive(place=HERE),
        say.Verdict(match=match, accepted=True),
        say.Forget(),
        say.SearchAgain(role="tutor"),
    ):
        assert (await refusal(ben.client.ask(ada.agent, action))).code == "unauthorised"
    lookalike = await campus.attach("imatch-eve", operator=False)
    for client in ben.client, lookalike:
        for action in (
            say.Join(owner="ada"),
            say.Shortlist(role="tutor", interests="AI"),
            say.Appraise(seeker="imatch-ada@adsum"),
            say.Publish(listing=say.Listing()),
            say.FindExperts(topic="AI"),
            say.GroupMembers(),
            say.Vouch(owner="ben"),
            say.Introduced(match="m", partner="x"),
            say.Review(match=match, good=True),
            say.Disclose(),
        ):
            assert (await refusal(client.ask("imatch", action))).code == "unauthorised"
        call = say.Meet(role="tutor", card=say.Card(name="x"))
        async with client.call_for_proposals([ben.agent], call) as bids:
            assert bids.errors[ben.agent].reason.code == "unauthorised"


async def test_a_participant_who_lists_the_service_is_told_nothing(campus):
    pretender = await campus.attach("zed", operator=False)
    await pretender.df.register("imatch")
    await tutor(campus, "ben")
    ada = await User.join(campus, "ada", interests="deep learning", seeks=["tutor"])
    assert (await ada.match()).partner.name == "ben"
    with pytest.raises(TimeoutError):
        await pretender.receive(60)


async def test_only_a_real_introduction_is_rated_and_only_once(campus, pair):
    ada, ben = pair
    rate = say.Rate(match=(await ada.match()).id, stars=1)
    assert (await refusal(ada.ask(rate))).code == "not-introduced"
    await introduce(ada, ben)
    before = await campus.ask("imatch", say.ReputationOf(member="ben"))
    assert (await ada.ask(rate)).stars == 1
    assert (await refusal(ada.ask(rate))).code == "already-rated"
    after = await campus.ask("imatch", say.ReputationOf(member="ben"))
    await campus.ask("imatch", say.Vouch(owner="ada"))
    vouched = await campus.ask("imatch", say.ReputationOf(member="ben"))
    assert (before.ratings, after.ratings) == (0, 1)
    assert vouched.reputation < after.reputation < before.reputation


async def test_rules_questions_and_contradictions(pair):
    ada, _ = pair
    await ada.ask(say.SetRules(rules=["funded", "remote over funded", "all else equal"]))
    reason = await refusal(ada.ask(say.SetRules(rules=["a", "b", "not a over a"])))
    assert (reason.code, reason.args) == ("contradiction", ("a over not a", "not a over a"))
    assert (await ada.ask(say.CompareOptions(first=["remote"]))).verdict == "first"
    skipped = await ada.ask(say.NextQuestion())
    await ada.ask(say.AnswerQuestion(question=skipped.question, choice="skip"))
    asked = await ada.ask(say.NextQuestion())
    assert asked.question not in ("", skipped.question)
    learned = await ada.ask(say.AnswerQuestion(question=asked.question, choice="first"))
    assert learned.rules[2:] == (asked.question,)


async def test_export_and_erase(campus, pair):
    ada, ben = pair
    match, _ = await introduce(ada, ben)
    await ben.ask(say.Rate(match=match.id, stars=5))
    await ben.client.ask("imatch", say.Advertise(id="me", name="[tutor=ai]", place=HERE))
    (held,) = (await ben.ask(say.ExportData())).matchmakers
    assert held.listing.interests == "neural networks"
    assert len(held.adverts) == len(held.ratings_given) == 1
    for user in pair:
        with pytest.raises(NotUnderstood):
            await user.ask(say.Join())
    assert await ben.ask(say.EraseData()) == say.Erased()
    await asyncio.sleep(1)
    assert [letter.mail.to for letter in campus.dead_letters] == [ada.agent]
    assert ben.agent not in await campus.ams.agents()
    assert "ben" not in (await ada.ask(say.ExportData())).model_dump_json()
    assert await campus.ask("imatch", say.FindExperts(topic="neural networks")) == ()
    assert await campus.ask("imatch", say.Locate(query="")) == ()
    assert (await campus.ask("imatch", say.ReputationOf(member="ada"))).ratings == 0
    await ben.client.ask("imatch", say.Join())
    assert (await ben.show()).profile == say.Profile(name="ben")


async def test_a_standing_query_fires_once_on_each_approach(campus, pair):
    ada, _ = pair
    printer = say.Advertise(id="lobby", name="[service=printer [colour=yes]]", place=HERE)
    await campus.ask("imatch", printer)
    await ada.ask(say.Watch(query="[service=printer [colour=*]]", within=100))
    counts = []
    for away in 500, 90, 110, 60, 500, 10:
        await ada.ask(say.Arrive(place=north(away)))
        await asyncio.sleep(1)
        counts.append(sum("lobby" in notice.text for notice in (await ada.show()).notices))
    assert counts == [0, 1, 1, 1, 1, 2]
    await campus.ask("imatch", printer.model_copy(update={"id": "new"}))
    await asyncio.sleep(400)
    assert (await ada.show()).notices[-1].text.startswith("new is 10 m away")


async def test_adverts_belong_to_their_owner_and_lapse(campus, pair):
    ada, ben = pair
    advert = say.Advertise(id="me", name="[person=tutor]", place=HERE, lease=60)
    await ben.client.ask("imatch", advert)
    assert (await refusal(ada.client.ask("imatch", say.Withdraw(id="me")))).code == "unknown-advert"
    assert len(await ada.client.query_ref("imatch", say.Locate(query="[person=*]"))) == 1
    await asyncio.sleep(61)
    assert await ada.client.ask("imatch", say.Locate(query="[person=*]")) == ()
    await asyncio.sleep(600)
    assert not (await ben.ask(say.ExportData())).matchmakers[0].adverts


async def test_notices_by_message_wait_for_the_owner_and_can_be_daily(campus):
    ben = await tutor(campus, "ben")
    await ben.ask(say.NotifyBy(channel="message", daily=True))
    ben.client.close()
    await User.join(campus, "ada", interests="AI", seeks=["tutor"])
    await asyncio.sleep(300)
    ben.client = await campus.attach("ben", operator=False)
    assert (await ben.client.receive(700)).content.text == "A new match for tutor: ada."
    first = campus.now()
    await User.join(campus, "cy", interests="AI", seeks=["tutor"])
    assert "cy" in (await ben.client.receive(100_000)).content.text
    assert campus.now() - first >= timedelta(days=1)
    assert not list(campus.dead_letters)


def test_the_planner_puts_the_more_valuable_match_first():
    match = {"partner": "p", "role": "tutor", "sought": True, "card": {"name": "p"}, "mine": True}
    match |= {"interest": 0, "because": (), "reputation": 0}
    matches = {"a": match | {"utility": 0.2}, "b": match | {"utility": 0.7}, "c": match}
    profile = say.Profile(name="ada", interests="AI", seeks=("tutor",))
    dossier = Dossier(owner="ada", profile=profile, matches=matches)
    order = [option.about[0] for option in sorted(options(dossier, None), reverse=True)]
    assert order == ["b", "a", "c", "tutor"]


async def test_the_demo_makes_matches(campus):
    await demo.start(campus)
    await asyncio.sleep(5)
    overview = await campus.ask("imatch-student-1", say.Show())
    supervisors = [match.partner.name for match in overview.matches if match.role == "supervisor"]
    assert supervisors[0] == "vision-lab"
    assert (await campus.ask("imatch", say.FindExperts(topic="radiology")))[
        0
    ].person == "vision-lab"

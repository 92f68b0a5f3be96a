"""The `goodnews` agent."""

import pytest

from adsum import Agent, Failed, Platform, Refuse, Refused, on
from adsum_agents.goodnews import demo
from adsum_agents.goodnews.agent import GoodNews
from adsum_ontologies.goodnews import (
    AskForLabels,
    Classify,
    ClassifyCompanies,
    ClassifyMany,
    Correct,
    Label,
    LabelStory,
    LeastSure,
    Missed,
    Report,
    SetWatchlist,
    Timelines,
    Watch,
)


@pytest.fixture
async def desk():
    """A platform in real time, since the agent works on threads."""
    async with Platform(encode=True) as platform:
        await platform.spawn(GoodNews, "goodnews")
        yield platform


async def label(platform, text):
    return (await platform.ask("goodnews", Classify(text=text))).label


async def report(platform, *texts, to="goodnews"):
    return [await platform.ask(to, Report(text=text)) for text in texts]


def summary(news):
    return news.story.number, news.verdict.company, news.verdict.label


async def test_classifies(desk):
    verdict = await desk.ask("goodnews", Classify(text="Net loss narrowed"))
    assert (verdict.label, verdict.phrases) == ("good", ("loss narrowed",))
    many = await desk.ask("goodnews", ClassifyMany(texts=("Sales rose", "Sales fell") * 500))
    assert [verdict.label for verdict in many] == ["good", "bad"] * 500
    each = await desk.ask("goodnews", ClassifyCompanies(text="A gains as B slumps"))
    assert [(verdict.company, verdict.label) for verdict in each] == [("A", "good"), ("B", "bad")]


async def test_a_story_is_filed_once(desk):
    first, again = await report(desk, "Acme gains", "ACME  gains")
    assert (first.is_new, again.is_new, again.number) == (True, False, first.number)
    for text, is_new in (("In short", True), ("At length", False)):
        filed = await desk.ask("goodnews", Report(title="Acme falls", link="urn:a", text=text))
        assert filed.is_new == is_new


async def test_a_watcher_hears_of_its_companies_and_of_what_it_missed(desk):
    await report(desk, "Acme fell last week")
    watch = Watch(companies=("Acme", "Alphabet|Google"))
    async with await desk.subscribe("goodnews", watch) as updates:
        await report(desk, "Globex slumps", "Acme gains as Google slumps")
        assert summary(await anext(updates)) == (3, "Acme", "good")
        assert summary(await anext(updates)) == (3, "Alphabet", "bad")
        await desk.settle()
    await report(desk, "Acme may lose money")
    async with desk.subscribe("goodnews", watch) as updates:
        assert summary(await anext(updates)) == (4, "Acme", "bad-uncertain")


async def test_a_watcher_is_told_of_stories_that_are_gone(desk):
    await desk.spawn(GoodNews, "small", keep=2)
    await report(desk, *(f"Acme gains {n}%" for n in range(5)), to="small")
    for _ in range(2):
        async with desk.subscribe("small", Watch(after=0)) as updates:
            assert await anext(updates) == Missed(stories=3)
            assert summary(await anext(updates)) == (4, "Acme", "good")


async def test_a_watcher_of_everything_also_hears_of_stories_without_a_name(desk):
    await report(desk, "Sales fell")
    async with desk.subscribe("goodnews", Watch(after=0)) as updates:
        assert summary(await anext(updates)) == (1, None, "bad")


async def test_corrections_and_stories_survive_a_restart(tmp_path):
    async with Platform(data=tmp_path) as platform:
        await platform.spawn(GoodNews, "goodnews")
        await report(platform, "Acme mothballs its smelter")
        await platform.ask("goodnews", Correct(story=1, label="bad"))
    async with Platform(data=tmp_path) as platform:
        await platform.spawn(GoodNews, "goodnews")
        assert await label(platform, "Globex mothballs its smelter") == "bad"
        assert not (await report(platform, "Acme mothballs its smelter"))[0].is_new


async def test_timelines_reach_back_and_follow_the_watchlist(desk):
    await report(desk, "Globex slumps", *(f"Acme gains {n}%" for n in range(250)))
    lines = await desk.ask("goodnews", Timelines(limit=2))
    assert [(line.company, len(line.news)) for line in lines] == [("Acme", 2)]
    await desk.ask("goodnews", SetWatchlist(companies=("Globex|GBX", "Initech")))
    globex, initech = await desk.ask("goodnews", Timelines())
    assert list(map(summary, globex.news)) == [(1, "Globex", "bad")]
    assert (initech.company, initech.news) == ("Initech", ())
    await report(desk, "Initech gains")
    await desk.ask("goodnews", Correct(story=1, company="Globex", label="neutral"))
    await desk.ask("goodnews", Timelines())
    await report(desk, "Initech slumps")
    lines = await desk.ask("goodnews", Timelines())
    assert [[news.verdict.label for news in line.news] for line in lines] == [
        ["neutral"],
        ["bad", "good"],
    ]


async def test_a_correction_holds_and_carries_over_without_harm(desk):
    assert await label(desk, "Globex mothballs its smelter") == "neutral"
    await desk.ask("goodnews", Correct(text="Acme mothballs its smelter", label="bad"))
    assert await label(desk, "Acme mothballs its smelter") == "bad"
    assert await label(desk, "Globex mothballs its smelter") == "bad"
    assert await label(desk, "Globex is based in Leeds") == "neutral"
    for right in ("bad", "good-uncertain"):
        await desk.ask("goodnews", Correct(text="Profit rose 80%", label=right))
        assert await label(desk, "Profit rose 80%") == right


async def test_a_correction_for_one_company(desk):
    await report(desk, "Acme gains as Globex slumps")
    await desk.ask("goodnews", Correct(story=1, company="Globex", label="neutral"))
    lines = await desk.ask("goodnews", Timelines())
    assert [line.news[0].verdict.label for line in lines] == ["good", "neutral"]


class Analyst(Agent):
    @on.request
    async def label(self, action: LabelStory) -> Label:
        if "zorbs" not in action.news.story.text:
            raise Refuse("no idea")
        return "bad"


async def test_asks_for_labels_where_it_is_least_sure(desk):
    await report(desk, "Acme's profit rose 20% and its shares jumped", "Acme zorbs", "Acme blats")
    doubts = await desk.ask("goodnews", LeastSure(count=2))
    assert {news.story.number for news in doubts} == {2, 3}
    await desk.spawn(Analyst, "analyst")
    assert await desk.ask("goodnews", AskForLabels(labeller="analyst", count=2)) == 1
    assert await label(desk, "Acme zorbs") == "bad"
    assert 2 not in {news.story.number for news in await desk.ask("goodnews", LeastSure())}
    with pytest.raises(Failed, match="nobody"):
        await desk.ask("goodnews", AskForLabels(labeller="nobody"))


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (Report(text=" "), "needs a title or a text"),
        (Correct(label="bad"), "either a text or"),
        (Correct(story=9, label="bad"), "no story 9"),
        (Correct(text="Acme gains", company="Globex", label="bad"), "does not name Globex"),
    ],
)
async def test_refuses_with_the_cause(desk, action, reason):
    with pytest.raises(Refused, match=reason):
        await desk.ask("goodnews", action)


async def test_a_participant_may_read_but_not_teach(desk):
    guest = await desk.attach("guest", operator=False)
    assert await label(guest, "Sales rose") == "good"
    for action in (
        Report(text="Acme gains"),
        Correct(text="Sales rose", label="bad"),
        SetWatchlist(),
        AskForLabels(labeller="guest"),
    ):
        with pytest.raises(Refused, match="operator"):
            await guest.ask("goodnews", action)


async def test_a_model_that_will_not_load_is_named(desk, tmp_path):
    await desk.spawn(GoodNews, "broken", model=str(tmp_path / "absent.npz"))
    with pytest.raises(Failed, match=r"absent\.npz"):
        await desk.ask("broken", Classify(text="Sales rose"))


async def test_the_demo_shows_all_five_classes_and_can_run_again(desk):
    await demo.start(desk)
    lines = await desk.ask("goodnews", Timelines())
    assert len({news.verdict.label for line in lines for news in line.news}) == 5
    await demo.start(desk)
    assert await desk.ask("goodnews", Timelines()) == lines

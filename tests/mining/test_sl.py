"""Each action as a console would send it: as SL text, answered in SL."""

import pytest

from adsum import Action, Message, Platform
from adsum_agents.mining.agent import Miner
from adsum_agents.mining.site import MiningSite
from adsum_ontologies.mining import MINING

BASKETS = ":baskets (sequence (sequence tea jam) (sequence tea jam) (sequence tea))"
UNCERTAIN = ':baskets "tea(0.5) jam(1)\ntea(0.5)"'
RECORDS = ':records "size,weight\n{}"'.format("".join(f"{n},{2 * n}\n" for n in [*range(11), 90]))
FRUITS = ':records "size,fruit\n{}"'.format(
    "".join(f"{n},{'melon' if n > 5 else 'plum'}\n" for n in range(12))
)
ONE = '"size,weight\n1,2"'
TAXONOMY = '"item,group\ntea,food\njam,food"'

MINER = {
    f"mine-itemsets {BASKETS} :min-support 0.5": ":items (sequence jam tea) :count 2",
    f"mine-levels {BASKETS} :min-count 3 :taxonomy {TAXONOMY}": ":items (sequence food) :count 3",
    f"mine-rules {BASKETS} :min-count 2 :min-confidence 1": ":antecedent (sequence jam)",
    f"recommend-items {BASKETS} :min-count 2 :holding (sequence jam)": ":item tea",
    "mine-sequences :sequences (sequence (sequence a (sequence b c))) :min-count 1 :maximal true": (
        ":events (sequence (sequence a) (sequence b c))"
    ),
    f"mine-uncertain {UNCERTAIN} :min-count 1 :min-probability 0.7": ":probability 0.75",
    f"find-distribution {UNCERTAIN} :items (sequence tea)": ":count 2 :probability 0.25",
    f"mine-utility {BASKETS} :measure support :top 1": ":items (sequence tea) :utility 3",
    f"mine-tree {FRUITS} :predict {ONE}": ":predictions (sequence plum)",
    f"find-clusters {RECORDS} :clusters 2": ":number 0 :size 11",
    f"find-neighbours {RECORDS} :of {ONE} :count 1": ":query 0 :row 1",
    f"find-deviations {RECORDS} :top 1": ":row 11",
    f"classify-records {FRUITS} :predict {ONE}": ":predictions (sequence plum)",
    f"predict-values {RECORDS}": ":r-squared",
    "mine-distributed :dataset shops :min-count 3": ":items (sequence tea) :count 3",
}
SITE = {
    f"hold-partition :dataset shops {BASKETS}": ":baskets 3",
    "describe-partition :dataset shops": ":baskets 3 :version 1",
    "propose-itemsets :version 1 :heavy (sequence) :least 3 :total 3": ":counts (sequence 3)",
    "count-itemsets :version 1 :itemsets (sequence (sequence jam tea))": ":counts (sequence 2)",
    "drop-partition": "(done ",
}


@pytest.fixture
async def say():
    async with Platform() as platform:
        await platform.spawn(Miner, "miner")
        await platform.spawn(MiningSite, "site")

        async def say(agent, action):
            content = f"((action (agent-identifier :name {agent}) ({action})))"
            await platform.send(
                Message(
                    "request",
                    receiver=agent,
                    content=content,
                    language="fipa-sl",
                    ontology="mining",
                )
            )
            while (reply := await platform.receive()).performative == "agree":
                pass
            assert reply.performative == "inform", reply.content
            return reply.content

        await say("site", next(iter(SITE)))
        yield say


@pytest.mark.parametrize("action", [*MINER, *SITE], ids=lambda action: action.split()[0])
async def test_action(say, action):
    assert (MINER | SITE)[action] in await say("miner" if action in MINER else "site", action)


async def test_next_page(say):
    first = await say("miner", f"mine-itemsets {BASKETS} :min-count 1 :page-size 2")
    cursor = first.partition(":next ")[2].split()[0]
    assert "(sequence jam tea)" in await say("miner", f"next-page :cursor {cursor}")


def test_no_action_is_left_out():
    actions = {name for name, kind in MINING.members.items() if issubclass(kind, Action)}
    assert actions == {"next-page", *(action.split()[0] for action in MINER | SITE)}

"""The 99 requests that JADE's DF and AMS answered, replayed in order against ours."""

import re

from adsum import Agent, Message, on
from adsum.acl import sl
from adsum.acl.content import read_reply
from adsum_ontologies.management import APDescription, Description, DFAgentDescription
from tests.interop import corpus
from tests.interop.mock import status_of
from tests.interop.shop import Echo, gated

CASES = corpus.folder("management")

UNLIKE_JADE = {
    # An agent may change only its own entry.
    "04": "bob: refuse unauthorised",
    "37": "bob: refuse unauthorised",
    "38": "bob: refuse unauthorised",
    "84": "bob: refuse unauthorised",
    # FIPA's reason, where JADE has a vaguer one or overlooks the fault.
    "08": "bob: refuse missing-argument",
    "09": "erin: refuse unexpected-parameter",
    "11": "gina: refuse unexpected-parameter",
    "41": "bob: refuse unsupported-function",
    "81": "carol: refuse missing-parameter",
    "87": "bob: refuse unsupported-function",
    # JADE is silent.
    "47": "bob: not-understood unsupported-value",
    "49": "bob: not-understood unsupported-act",
    "61": "sue: inform",
    "63": "sue: inform",
    "88": "bob: not-understood unsupported-value",
    # JADE does not understand these short forms.
    "18": "bob: inform bob carol erin fred gina hank",
    "65": "sue: inform 9 entries",
    "74": "bob: inform jade",
    # The conversation-id is enough to cancel.
    "57": "sue: inform done",
    "58": "bob: inform done",
    "59": "sue: failure nothing-to-cancel",
    # JADE stops at 100 results, and does not forward a negative depth.
    "66": "bob: inform 120 entries",
    "67": "bob: inform 120 entries",
    "72": "bob: inform remote; df: request search",
    # The one result of a search without max-results may be any.
    "76": "bob: inform ams",
    # JADE's own ontology.
    "89": "bob: not-understood unsupported-value",
    "90": "bob: not-understood unsupported-value",
    "91": "bob: not-understood unsupported-value",
    "92": "bob: not-understood unsupported-value",
    # JADE answers a failure with a failure.
    "95": "",
}

REMOTE = """((result (action (agent-identifier :name df@py) (search))
    (set (df-agent-description :name (agent-identifier :name remote@py)))))"""


class Seller(Agent):
    @on.cfp
    async def bid(self, text: str) -> int:
        return 10

    @on.accept_proposal
    async def sell(self, message: Message) -> Message:
        return message.reply("inform", "done")


def gist(message):
    """Whom an answer is for, its act, and its reason or the agents that it lists."""
    act, text, said = message.performative, message.content or "", ""
    if act in ("refuse", "failure", "not-understood"):
        said = read_reply(act, text, "fipa-sl", None).code.lower()
    elif text.startswith("((done"):
        said = "done"
    elif (message.ontology or "").lower().startswith("jade"):
        said = "in JADE's ontology"
    elif text.startswith(("((result", "((=")):
        found = read_reply(act, text, "fipa-sl", tuple[Description | APDescription, ...])
        names = sorted(one.name.strip('"').partition("@")[0] for one in found)
        said = " ".join(names) if len(names) < 9 else f"{len(names)} entries"
    elif act == "request":
        said = sl.expressions(text)[0][2][0]
    return f"{message.receiver[0].local}: {act} {said}".strip()


def ids(message):
    if message.performative == "request":
        return ""
    return f"{message.sender} {message.conversation_id} {message.in_reply_to} {message.protocol}"


async def catch_up(number, request, platform, mock):
    """Bring our DF to the state that JADE's was in, so that later cases can be compared."""
    if number in ("04", "37", "38"):
        subject = re.search(
            r"description :name \(agent-identifier :name ([^\s)]+)", request.content
        )
        await mock.send(platform, request.replace(sender=mock.aid(subject[1])))
    elif number in ("09", "11"):
        platform.directory.put(request.sender, DFAgentDescription(name=request.sender))
    elif number == "65":
        await mock.send(platform, request.replace(performative="cancel", content=None))
        for bulk in (f"n{count}@py" for count in range(120)):
            platform.directory.put(bulk, DFAgentDescription(name=bulk, languages=("bulk",)))
    await mock.all_from(platform)


async def test_replay(mock):
    differences, requests = {}, [name for name, case in CASES.items() if "replies" in case]
    async with gated("jade") as platform:
        for name in ("alice", "echo", "echo2"):
            await platform.spawn(Echo, name)
        await platform.spawn(Seller, "seller")
        for name in requests:
            assert await status_of(platform.gateway, corpus.data(CASES[name], mock.port)) == 200
            ours = await mock.all_from(platform)
            if name[:2] in ("71", "72"):
                ours = ours or [await mock.receive()]
                await mock.send(platform, ours[0].reply("inform", REMOTE, sender="df@py"))
                ours.append(await mock.receive())
            jades = [corpus.message(CASES[reply], mock.port) for reply in CASES[name]["replies"]]
            if sorted(map(gist, ours)) == sorted(map(gist, jades)):
                assert sorted(map(ids, ours)) == sorted(map(ids, jades)), name
            else:
                differences[name[:2]] = "; ".join(sorted(map(gist, ours)))
                await catch_up(name[:2], corpus.message(CASES[name], mock.port), platform, mock)
    assert len(requests) == 99
    assert differences == UNLIKE_JADE

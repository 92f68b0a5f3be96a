"""Each action, typed into the console in SL."""

import subprocess

from adsum import Action
from adsum_ontologies.imatch import IMATCH
from tests.running import ADSUM

PLACE = "(place :lat 42.36 :lon -71.09)"
TABLES = ':people "id,text\nada,robots" :items "id,text\nrover,robotics"'
BETWEEN_AGENTS = "unauthorised"
SCRIPT = [
    ("imatch", "join :owner ada", "imatch-ada"),
    ("imatch-ada", 'set-profile :interests "deep learning" :offers (sequence tutor)', "tutor"),
    ("imatch-ada", 'set-rules :rules (sequence "funded over unfunded")', "funded over not funded"),
    ("imatch-ada", "compare-options :first (sequence funded)", ":verdict first"),
    ("imatch-ada", "next-question", "which is better"),
    ("imatch-ada", "answer-question :question remote :choice second", "not remote over remote"),
    ("imatch-ada", "notify-by :channel page :daily true", "done"),
    ("imatch", f'advertise :id lobby :name "[service=printer]" :place {PLACE}', ":expires"),
    ("imatch", f'locate :query "[service=*]" :place {PLACE}', ":metres 0"),
    ("imatch-ada", 'watch :query "[service=*]" :within 50', "done"),
    ("imatch-ada", f"arrive :place {PLACE}", "done"),
    ("imatch-ada", "show", ":within 50"),
    ("imatch-ada", 'unwatch :query "[service=*]"', "done"),
    ("imatch", "withdraw :id lobby", "done"),
    ("imatch-ada", "decide :match m1 :accept true", "there is no match"),
    ("imatch-ada", "rate :match m1 :stars 5", "there is no match"),
    ("imatch", "vouch :owner ada", "done"),
    ("imatch", "reputation-of :member ada", ":ratings 0"),
    ("imatch", f"rank {TABLES} :top 1", ":item rover"),
    ("imatch", f"assign {TABLES} :goal total", "First choice"),
    ("imatch", 'find-experts :topic "neural networks"', ":person ada"),
    ("imatch", "group-members", "(sequence ada)"),
    ("imatch", "publish :listing (listing)", "has not joined"),
    ("imatch", "introduced :match m1 :partner x", "has not joined"),
    ("imatch", "shortlist :role tutor :interests AI", BETWEEN_AGENTS),
    ("imatch", "appraise :seeker (agent-identifier :name x)", BETWEEN_AGENTS),
    ("imatch", "review :match m1 :good true", BETWEEN_AGENTS),
    ("imatch", "disclose", BETWEEN_AGENTS),
    ("imatch", "forget", BETWEEN_AGENTS),
    ("imatch-ada", "verdict :match m1 :accepted true", BETWEEN_AGENTS),
    ("imatch-ada", "meet :role tutor :card (card :name x)", BETWEEN_AGENTS),
    ("imatch-ada", "search-again :role tutor", BETWEEN_AGENTS),
    ("imatch-ada", "export-data", "deep learning"),
    ("imatch-ada", "erase-data", "(erased"),
]


def test_every_action_from_the_console(running):
    actions = {name for name, kind in IMATCH.members.items() if issubclass(kind, Action)}
    assert {content.split()[0] for _, content, _ in SCRIPT} == actions
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*ADSUM, "console"], env=running.env, **pipes) as console:
        for agent, content, expected in SCRIPT:
            act = "cfp" if content.startswith("meet") else "request"
            header = f":receiver {agent} :language fipa-sl :ontology imatch"
            print(f"({act} {header} :content ({content}))", file=console.stdin, flush=True)
            while "(agree" in (answer := next_message(console.stdout)):
                pass
            assert expected in answer, answer


def next_message(output):
    message = ""
    while ":in-reply-to" not in message:
        line = output.readline()
        assert line, message
        message += line
    return message

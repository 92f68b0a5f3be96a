"""Each action, typed into the console in SL."""

import subprocess
from contextlib import ExitStack

from adsum import Action
from adsum_agents.imatch.planner import match_id
from adsum_ontologies.imatch import IMATCH
from tests.running import ADSUM

PLACE = "(place :lat 42.36 :lon -71.09)"
TABLES = ':people "id,text\nada,robots" :items "id,text\nrover,robotics"'
MATCH = f'"{match_id("imatch-ada@adsum", "imatch-zed@adsum", "tutor")}"'
MEET = "meet :role tutor :card (card :name Zed)"
PEOPLE = [
    ("imatch", "join :owner ada", "imatch-ada"),
    ("imatch-ada", 'set-profile :interests "deep learning" :offers (sequence tutor)', "tutor"),
    ("imatch-ada", "set-profile :contact ada-phone", "ada-phone"),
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
    ("imatch", "vouch :owner ada", "done"),
    ("imatch", "reputation-of :member ada", ":ratings 0"),
    ("imatch", f"rank {TABLES} :top 1", ":item rover"),
    ("imatch", f"assign {TABLES} :goal total", "First choice"),
    ("imatch", 'find-experts :topic "neural networks"', ":person ada"),
    ("imatch", "group-members", "(sequence ada)"),
]
ZED, YAN = "imatch-zed", "imatch-yan"
"""Consoles that speak as personal agents."""
OFFER = "(listing :interests chess :offers (sequence supervisor))"
NEGOTIATION = [
    (ZED, "request", "imatch", f"publish :listing {OFFER}", "done"),
    (YAN, "request", "imatch", "shortlist :role supervisor :interests chess", ZED),
    (ZED, "request", "imatch", f"appraise :seeker (agent-identifier :name {YAN}@adsum)", "chess"),
    (ZED, "request", "imatch", "shortlist :role tutor :interests AI", "imatch-ada"),
    (ZED, "cfp", "imatch-ada", MEET, "(card :name ada"),
    (ZED, "accept-proposal", "imatch-ada", MEET, "done"),
    (ZED, "request", "imatch-ada", f"verdict :match {MATCH} :accepted true", "done"),
    ("console", "request", "imatch-ada", f"decide :match {MATCH} :accept true", ":status accepted"),
]
INTRODUCTION = [
    (ZED, "request", "imatch", f"introduced :match {MATCH} :partner imatch-ada@adsum", "done"),
    (ZED, "request", "imatch-ada", f"verdict :match {MATCH} :accepted true :contact tel", "done"),
    ("console", "request", "imatch-ada", f"rate :match {MATCH} :stars 5", ":contact tel :stars 5"),
    (ZED, "request", "imatch", f"review :match {MATCH} :good false", "done"),
    (ZED, "request", "imatch", "disclose", ":good false"),
    (ZED, "request", "imatch", "forget", "done"),
    ("console", "request", "imatch", "reputation-of :member zed", "has not joined"),
    ("console", "request", "imatch-ada", "export-data", "deep learning"),
]
ENDING = [
    ("imatch", "request", "imatch-ada", "search-again :role tutor", "done"),
    ("console", "request", "imatch-ada", "erase-data", "(erased"),
]


def test_the_scripts_have_every_action():
    actions = {name for name, kind in IMATCH.members.items() if issubclass(kind, Action)}
    steps = PEOPLE + NEGOTIATION + INTRODUCTION + ENDING
    assert {step[-2].split()[0] for step in steps} == actions


def test_every_action_from_the_console(running):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    consoles = {}

    def play(steps):
        for name, act, agent, content, expected in steps:
            if name not in consoles:
                command = [*ADSUM, "console", "--name", name]
                consoles[name] = subprocess.Popen(command, env=running.env, **pipes)
                stack.enter_context(consoles[name])
                stack.callback(consoles[name].kill)
            header = f":receiver {agent} :language fipa-sl :ontology imatch"
            header += " :conversation-id deal" * (act != "request")
            print(f"({act} {header} :content ({content}))", file=consoles[name].stdin, flush=True)
            while "(agree" in (answer := read_until(consoles[name], ":in-reply-to")):
                pass
            assert expected in answer, answer

    with ExitStack() as stack:
        play(("console", "request", *step) for step in PEOPLE)
        running.ask("imatch", "join", {"owner": "zed"})
        running.run("kill", ZED)
        play(NEGOTIATION)
        read_until(consoles[ZED], "ada-phone")
        play(INTRODUCTION)
        running.run("kill", "imatch")
        play(ENDING[:1])
        for name in "imatch", ZED:
            consoles[name].kill()
        play(ENDING[1:])


def read_until(console, text):
    message = ""
    while text not in message:
        line = console.stdout.readline()
        assert line, message
        message += line
    return message

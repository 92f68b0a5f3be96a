import json
import os
import subprocess
import sys

import pytest

from adsum.acl import string

GREET = '"((action (agent-identifier :name greeter) (greet :name Ada)))"'


def data(adsum, *arguments):
    status, out, err = adsum(*arguments, "--json")
    assert status == 0, err
    return json.loads(out)


def test_send_fills_in_the_message_and_prints_the_reply(adsum):
    status, out, _ = adsum("send", f"(request :sender ams :receiver greeter :content {GREET})")
    reply = string.decode(out)
    assert (status, reply.performative, reply.sender) == (0, "inform", "greeter@adsum")
    assert (reply.language, reply.protocol) == ("fipa-sl", "fipa-request")
    assert "Hello, Ada" in reply.content and reply.conversation_id
    assert reply.receiver[0].startswith("sender-")


def test_send_keeps_what_was_given(adsum):
    given = ":reply-with r9 :conversation-id mine"
    reply = string.decode(adsum("send", f"(request :receiver greeter {given} :content {GREET})")[1])
    assert (reply.in_reply_to, reply.conversation_id) == ("r9", "mine")


def test_send_hears_from_every_receiver(adsum):
    message = f"(request :receiver (set nobody greeter none) :content {GREET})"
    status, out, _ = adsum("send", message)
    assert (status, out.count("(failure"), out.count("(inform")) == (1, 2, 1)


def test_send_follows_a_subscription_to_its_end(adsum):
    status, out, _ = adsum("send", "(subscribe :receiver tally-keeper :content (count-to :last 2))")
    assert (status, out.count("(agree"), out.count("(inform")) == (0, 1, 3)


def test_send_shows_the_answer_to_a_message_that_needs_none(adsum):
    assert "(not-understood" in adsum("send", "(inform :receiver greeter :content hi)")[1]


def test_send_names_the_silent_and_withdraws_its_request(adsum, running):
    before, letters = running.ask("lab", "naps"), data(adsum, "dead-letters")
    status, _, err = adsum("send", "(request :receiver lab :content (nap))", "--timeout", "0.2")
    assert status == 1 and "lab: no reply" in err
    running.ask("lab", "naps", {"cancelled": before + 1})
    assert data(adsum, "dead-letters") == letters


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("(inform\n :reciever a)", "line 2, column 2"),
        ("(inform :content a)", "no :receiver"),
        ("(inform :receiver a :content " + "(" * 200 + ")" * 201, "nested more than 128"),
        ("(inform :receiver a :content " + "x" * 2_000_000 + ")", "size limit"),
    ],
    ids=["misspelt", "no receiver", "deep", "large"],
)
def test_send_refuses_a_bad_message(adsum, message, said):
    status, _, err = adsum("send", message)
    assert status == 1 and said in err


def test_looking_around(adsum):
    assert {"ams", "df", "lab", "tally-keeper"} <= {one["name"] for one in data(adsum, "ps")}
    assert [one["name"] for one in data(adsum, "df", "greeting")] == ["greeter@adsum"]
    assert "parrot" in data(adsum, "nodes")[0]["classes"]
    assert data(adsum, "describe", "greeter")["handlers"][0]["content"] == "greet"
    assert "total" in data(adsum, "inspect", "tally-keeper")["state"]
    for command, shown in {
        ("ps",): "tally-keeper",
        ("df",): "greeting",
        ("df", "none"): "No agent offers none",
        ("nodes",): "main",
        ("describe", "greeter"): "name  string; required",
        ("describe", "lab", "fill"): "red | green; default red",
        ("describe", "df"): "subscribe search",
    }.items():
        assert shown in adsum(*command)[1]


def test_the_life_cycle(adsum):
    def state():
        return {one["name"]: one["state"] for one in data(adsum, "ps")}.get("second")

    assert adsum("spawn", "tally-keeper", "second", "--state", "total=5")[1] == "second@adsum\n"
    adsum("suspend", "second")
    assert state() == "suspended"
    adsum("resume", "second")
    assert state() == "active"
    assert adsum("clone", "second", "third")[1] == "third@adsum\n"
    assert data(adsum, "ask", "third", "add") == 6
    assert "no node named 'moon'" in adsum("move", "second", "moon")[2]
    assert adsum("kill", "second")[0] == adsum("kill", "third")[0] == 0
    assert state() is None
    assert adsum("kill", "second")[0] == 1


def test_a_dead_letter_can_be_sent_again(adsum):
    adsum("send", "(request :receiver polly :content (say :text hi))")
    letter = data(adsum, "dead-letters")[-1]
    assert letter["mail"]["receiver"] == "polly"
    assert "no agent is named 'polly'" in adsum("dead-letters")[1]
    adsum("spawn", "parrot", "--name", "polly", "word=ho", "times=2")
    assert adsum("dead-letters", "--resend", letter["number"])[0] == 0
    assert data(adsum, "ask", "polly", "say", "text=x") == "hoho"
    assert letter not in data(adsum, "dead-letters")
    heard = data(adsum, "sniff", "polly", "--act", "request", "--recent", "2", "--count", "1")
    assert heard["sender"] == letter["mail"]["sender"]


def test_the_sniffer_hides_private_fields(adsum):
    adsum("ask", "lab", "login", "user=ada", "password=sesame")
    options = ("lab", "--act", "request", "--recent", "1", "--count", "1")
    mail = data(adsum, "sniff", *options)
    assert (mail["receiver"], mail["content"]["user"]) == ("lab", "ada")
    line = adsum("sniff", *options)[1]
    assert "-> lab  request  login user=ada" in line and "sesame" not in line + str(mail)


def test_a_participants_token_from_issue_to_revocation(adsum, running, monkeypatch):
    token = adsum("token", "issue", "ada")[1].strip()
    assert [one["name"] for one in data(adsum, "token", "list")] == ["operator", "ada"]
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("ADSUM_DATA", "nowhere")
        elsewhere.setenv("ADSUM_URL", running.url)
        elsewhere.setenv("ADSUM_TOKEN", token)
        assert data(adsum, "ask", "lab", "who-am-i") == "ada False"
        for command in (["kill", "lab"], ["sniff"], ["dead-letters"], ["token", "issue", "eve"]):
            assert "needs the operator's token" in adsum(*command)[2]
    adsum("token", "revoke", "ada")
    monkeypatch.setenv("ADSUM_TOKEN", token)
    assert "revoked" in adsum("ask", "lab", "who-am-i")[2]


def test_without_a_platform_a_command_says_how_to_start_one(adsum, monkeypatch, tmp_path):
    monkeypatch.setenv("ADSUM_DATA", str(tmp_path))
    assert "start one with `adsum up`" in adsum("ps")[2]


def test_help_lists_built_in_and_added_commands(adsum):
    status, out, _ = adsum("--help")
    assert status == 0 and {"up", "console", "dead-letters", "acl", "mine"} <= set(out.split())
    assert adsum("--version")[1].startswith("adsum ")


@pytest.mark.parametrize("name", ["book-shop", "platform"])
def test_a_new_project_passes_its_tests(adsum, tmp_path, name):
    assert adsum("new", tmp_path / name)[0] == 0
    pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest"]
    done = subprocess.run(pytest, cwd=tmp_path / name, capture_output=True, text=True)
    assert "2 passed" in done.stdout, done.stdout + done.stderr
    assert "not an empty folder" in adsum("new", tmp_path / name)[2]


def test_df_passes_over_a_service_that_has_no_type(adsum):
    status, out, _ = adsum("df", "singing")
    assert (status, "bard" in out, "songs" in out) == (0, True, False)


def test_output_is_utf_8_in_any_locale(running):
    environment = os.environ | {"ADSUM_DATA": str(running.folder), "PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-m", "adsum.cli", "ask", "greeter", "greet", "name=Zoë"]
    assert "Zoë" in subprocess.check_output(command, env=environment).decode()


def test_df_passes_its_depth_on(adsum):
    assert "greeter" in adsum("df", "--depth", "2")[1]
    _, out, _ = adsum("sniff", "df", "--act", "request", "--recent", "1", "--count", "1", "--json")
    assert json.loads(out)["content"]["constraints"]["max-depth"] == 2


def test_a_foreign_agent_cannot_be_described(adsum):
    assert "belongs to another platform" in adsum("describe", "greeter@north")[2]

"""The console in a real terminal: a pseudo-terminal, and an emulator that keeps its screen."""

import contextlib
import stat
from concurrent.futures import ThreadPoolExecutor

import pexpect
import pyte
import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from adsum.acl import Message
from adsum.cli.console import forms
from adsum.cli.console.completion import Completions
from adsum.cli.remote import Remote
from tests.running import ADSUM, PATIENCE

ROWS, COLUMNS = 200, 120


class Terminal:
    def __init__(self, env, *arguments):
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self.screen)
        self.child = pexpect.spawn(
            ADSUM[0],
            [*ADSUM[1:], *arguments],
            env=env | {"TERM": "xterm", "NO_COLOR": "1"},
            dimensions=(ROWS, COLUMNS),
        )
        self.screen.write_process_input = self.child.send

    @property
    def text(self):
        return "\n".join(filter(None, map(str.rstrip, self.screen.display)))

    def _until(self, condition):
        while not condition():
            try:
                self._stream.feed(self.child.read_nonblocking(1 << 16, PATIENCE))
            except pexpect.EOF, pexpect.TIMEOUT:
                pytest.fail(f"the screen stayed like this:\n{self.text}")

    def see(self, text):
        self._until(lambda: text in self.text)

    def type(self, keys):
        """Type at an empty prompt, once there is one."""
        self._until(lambda: self.screen.display[self.screen.cursor.y].rstrip().endswith(">"))
        self.child.send(keys)

    def end(self):
        self.child.expect(pexpect.EOF, PATIENCE)
        self.child.close()
        return self.child.exitstatus


@contextlib.contextmanager
def terminal(running, *arguments):
    opened = Terminal(running.env, *arguments)
    try:
        yield opened
    finally:
        opened.child.close(force=True)


def test_a_session_at_the_prompt(running):
    with terminal(running, "console", "--name", "me") as me, ThreadPoolExecutor() as pool:
        me.type("greeter greet name=Ada\r")
        me.see("text: Hello, Ada")

        me.type('(request :sender i :receiver greeter\r:content "((greet\r:name Bo))")\r')
        me.see('(greeting :text \\"Hello, Bo\\")')
        me.see("sent as me@adsum")

        me.type("(inform :reciever a)\r")
        me.see("line 1, column 9")

        for keys, completed in [
            ("tally-k\t", "me> tally-keeper"),
            (" at-\t", "tally-keeper at-least"),
            (" t\t", "at-least total="),
            ("-5\r", "from tally-keeper@adsum\n  true"),
        ]:
            (me.type if keys.startswith("tally") else me.child.send)(keys)
            me.see(completed)

        quiz = pool.submit(running.ask, "lab", "quiz", {"whom": "me"})
        me.see("what is the word?")
        me.type("reply swordfish\r")
        assert quiz.result() == "swordfish"

        before = running.ask("lab", "naps")
        me.type("lab nap\r")
        me.see("1 open")
        running.ask("lab", "naps", {"begun": before + 1})
        me.type("\x03")
        running.ask("lab", "naps", {"cancelled": before + 1})

        me.type("ps\r")
        me.see("client")
        me.type("quit\r")
        assert me.end() == 0

    with terminal(running, "console", "--name", "me") as again:
        again.type("\x1b[A")
        again.see("me> quit")
        again.child.send("\x15\x04")
        assert again.end() == 0
    assert stat.S_IMODE((running.folder / "console-history").stat().st_mode) == 0o600


def test_ask_shows_progress_on_a_terminal(running):
    with terminal(running, "ask", "lab", "toil") as asking:
        asking.see("[half] way")
        asking.see("50%")
        asking.child.sendintr()
        assert asking.end() == 130


def test_a_script_on_standard_input_waits_for_its_answers(running):
    script = "lab points count=2\n(request :receiver greeter\n :content (greet Cy))\nnobody x"
    out = running.run("console", input=script).stdout
    assert "1  0.5" in out and "Hello, Cy" in out and "no agent is named 'nobody'" in out


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("", {"lab", "reply", "query-if", "ps"}),
        ("query-ref tally-keeper ", {"total"}),
        ("lab fill count=1 co", {"colour="}),
        ("lab fill colour=", {"colour=red", "colour=green"}),
        ("spawn par", {"parrot"}),
        ("(query-", {"query-if", "query-ref"}),
        ("(request :rec", {":receiver"}),
        ("(request :receiver gr", {"greeter"}),
        ('(request :receiver greeter :content "((g', {"greet"}),
        ("(request :receiver greeter :content (greet :", {":name"}),
    ],
)
def test_completion_comes_from_the_live_platform(adsum, typed, offered):
    completer = Completions(Remote)
    found = {one.text for one in completer.get_completions(Document(typed), CompleteEvent())}
    assert found == offered if typed else found >= offered


@pytest.mark.parametrize(
    ("typed", "act", "receivers", "content", "concept"),
    [
        ("inform bob hello there", "inform", ("bob",), "hello there", None),
        ("inform bob 'a=b'", "inform", ("bob",), "a=b", None),
        ("cfp a,b buy title=Dune", "cfp", ("a", "b"), None, "buy"),
        ("query-if j (mammal shark)", "query-if", ("j",), "(mammal shark)", None),
        ("ask ps count", "request", ("ps",), None, "count"),
    ],
)
def test_short_forms(typed, act, receivers, content, concept):
    draft = forms.question(typed, lambda agent: {"handlers": []})
    assert draft.message == Message(act, receiver=receivers, content=content)
    assert draft.concept == concept


def test_json_needs_no_quotes_at_the_prompt():
    typed = """a="b c" point={"x": 1, "s": "} '"}  tags=[1, 2] d=e\\ f g=''"""
    assert list(forms.words(typed)) == [
        "a=b c",
        """point={"x": 1, "s": "} '"}""",
        "tags=[1, 2]",
        "d=e f",
        "g=",
    ]
    for broken in ("a='b", "a={x"):
        with pytest.raises(ValueError):
            list(forms.words(broken))

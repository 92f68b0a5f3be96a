"""What the console does with each line that is typed, and with each message that arrives."""

import asyncio
import json
import textwrap
from collections.abc import Callable
from typing import Any

import aiohttp

from adsum.acl import Message, string
from adsum.cli import application
from adsum.cli.console import forms
from adsum.cli.console.connection import Connection
from adsum.cli.display import one_line, render, safe
from adsum.web.parcels import wrap
from adsum.web.questions import SAYS_NO, Questions, cancellation, with_identifiers

WORDS = ("ask", "reply", "cancel", "show", "help", "quit")
COMMANDS = (
    *("ps", "df", "describe", "inspect", "dead-letters", "nodes"),
    *("spawn", "suspend", "resume", "kill", "move", "clone"),
)
HELP = f"""\
(request :receiver greeter ...)     raw ACL, on as many lines as you like
greeter greet name=Ada              ask; KEY=@FILE sends a file
cfp shop-1,shop-2 buy title=Dune    any act, to one agent or several
inform bob hello there              the content may be text, SL or JSON
reply [#N] [ACT] [CONTENT]          answer message N, or else the last question
show [#N]                           a message as ACL
cancel                              withdraw the last open request or subscription
{", ".join(COMMANDS)}
Tab completes, the arrows recall, Ctrl+C clears or cancels, and quit or Ctrl+D leaves."""

_KEPT = 200


class Dialogue:
    def __init__(self, http: aiohttp.ClientSession, name: str | None) -> None:
        self.connection = Connection(http, name, self._arrived, self._gap, self._link_changed)
        self.questions = Questions()
        self.progress = ""
        self.on_change: Callable[[], None] = lambda: None
        self._inbox: dict[int, Message] = {}
        self._count = 0
        self._asking = 0
        """The number of the last message that waits for an answer."""
        self._brief: dict[str | None, None] = {}
        """The conversations that began in a short form, and so are shown in short."""

    async def enter(self, text: str) -> bool:
        """Carry out one input. False if it says to leave."""
        word, rest = forms.first_word(text)
        if word in ("quit", "exit") and not rest:
            return False
        try:
            await self._carry_out(word, rest, text.strip())
        except (ValueError, OSError) as error:
            print(f"error: {one_line(str(error))}")
        return True

    async def _carry_out(self, word: str, rest: str, text: str) -> None:
        if word in ("help", "?"):
            print(HELP)
        elif word in COMMANDS:
            await asyncio.to_thread(_run_command, [word, *forms.words(rest)])
        elif word == "show":
            print(safe(string.pretty(self._chosen(f"#{rest.lstrip('#')}", self._count)[0])))
        elif word == "reply":
            chosen = self._chosen(rest, self._asking or self._count)
            await self._send(forms.answer(*chosen), brief=True)
            self._asking = 0
        elif text == "cancel":
            await self.cancel()
        elif text:
            draft = await asyncio.to_thread(forms.question, text, self.connection.remote.manual)
            await self._send(draft, brief=not text.startswith("("))

    def _chosen(self, text: str, usual: int) -> tuple[Message, str]:
        """The message that a leading `#N` names, or else `usual`, and the rest of the text."""
        word, rest = forms.first_word(text)
        if not word.startswith("#") or not word[1:].isdecimal():
            word, rest = f"#{usual}", text
        if int(word[1:]) not in self._inbox:
            raise ValueError(f"there is no message {word}" if self._count else "no mail has come")
        return self._inbox[int(word[1:])], rest

    async def cancel(self) -> None:
        if not self.questions:
            raise ValueError("nothing is open")
        last = list(self.questions)[-1]
        asked = [one.receiver[0] for one in self.questions if one.reply_with == last.reply_with]
        await self._send(forms.Draft(cancellation(last.replace(receiver=asked))), brief=False)
        print(one_line(f"cancelling the {last.performative} to {', '.join(asked)}"))

    async def _send(self, draft: forms.Draft, *, brief: bool) -> None:
        message, own = with_identifiers(draft.message), self.connection.aid
        if not message.receiver:
            raise ValueError("the message has no :receiver")
        if message.sender not in (None, own, own.local):
            print(f"sent as {one_line(own)}: the platform fills in the sender")
        await self.connection.send(wrap(message, draft.concept, draft.json))
        self.questions.sent(message)
        if brief and not message.in_reply_to:
            self._brief[message.conversation_id] = None
            if len(self._brief) > 100 * _KEPT:
                del self._brief[next(iter(self._brief))]

    def _arrived(self, message: Message) -> None:
        question = self.questions.heard(message)
        brief = message.conversation_id in self._brief
        value = _value(message)
        if brief and message.performative == "agree":
            self.progress = _progress(value)
        else:
            self.progress = ""
            self._count += 1
            self._inbox[self._count] = message
            self._inbox.pop(self._count - _KEPT, None)
            head = one_line(f"#{self._count} {message.performative} from {message.sender}")
            if question is None and message.reply_with:
                self._asking = self._count
                head += f"; answer with `reply #{self._count} ...`"
            body = _in_short(message, value) if brief else safe(string.pretty(message))
            print(head, textwrap.indent(body, "  "), sep="\n", flush=True)
        self.on_change()

    def _link_changed(self, online: bool) -> None:
        print("The link is back." if online else "The link has dropped; trying again.", flush=True)
        self.on_change()

    def _gap(self, unconfirmed: int) -> None:
        print("There is a gap: the platform restarted, or the link was down too long.")
        if self.questions or unconfirmed:
            print(
                f"The outcome is unknown for {len(self.questions)} open questions and"
                f" {unconfirmed} unconfirmed messages."
            )
        self.questions.clear()


def _run_command(arguments: list[str]) -> None:
    try:
        application(arguments[0])(arguments, prog_name="")
    except SystemExit:
        return


def _value(message: Message) -> Any:
    if isinstance(message.content, str) and message.language == "json":
        try:
            return json.loads(message.content)
        except ValueError, RecursionError:
            pass
    content = message.content
    return f"[{len(content):,} bytes]" if isinstance(content, bytes) else content


def _in_short(message: Message, value: Any) -> str:
    if message.performative in SAYS_NO and isinstance(value, dict) and value.get("text"):
        return render(value["text"])
    return render(value)


def _progress(value: Any) -> str:
    match value:
        case {"done": int() | float() as done, "total": int() | float() as total} if total:
            return one_line(f"{done / total:.0%} {value.get('note', '')}")
        case {"note": str(note)}:
            return one_line(note)
    return ""

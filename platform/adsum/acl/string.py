"""The string form of a message (SC00070), `fipa.acl.rep.string.std`.

The reader takes the standard, what JADE writes, and the short forms that people type. The
writer keeps to what JADE reads.
"""

import codecs
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from adsum.acl.errors import MAX_DEPTH, TOO_DEEP, ParseError, check_size, excerpt, suggestion
from adsum.acl.message import Message
from adsum.acl.parameters import TEXT_PARAMETERS, restore_content, text_content
from adsum.acl.times import read_utc, write_utc
from adsum.acl.tokens import SPACE, STRING_START, WORD, read_string, word_or_string, write_string
from adsum_ontologies import AID

REPRESENTATION = "fipa.acl.rep.string.std"


_NAME = r'[^\x00-\x20()"]++'
_BARE = rf"(?![:#]){WORD}"
_OPEN, _CLOSE, _STRING, _WORD = 1, 2, 3, 4
_TOKEN = re.compile(rf"{SPACE}(?:(\()|(\))|({STRING_START})|({WORD}))?")
_HEAD = re.compile(rf"{SPACE}\({SPACE}((?!:){_NAME})")
_SLOT = re.compile(rf"{SPACE}(?::({_NAME})|\))")
_USUAL_SLOT = re.compile(rf"{SPACE}:({'|'.join(TEXT_PARAMETERS)}) ++({_BARE})(?={SPACE}[:)])")
# An identifier of bare words with at most one address: nearly all are, and they recur.
_SHORT = r'(?![:#"])[^\x00-\x20()]{1,255}+'
_USUAL_AID = re.compile(
    rf"{SPACE}\( ?agent-identifier :name ({_SHORT})"
    rf"(?: ++:addresses \(sequence ({_SHORT}) ?\))? ?\)"
)
_USUAL_SET = re.compile(rf"{SPACE}\(set{_USUAL_AID.pattern} ?\)")
_USUAL_OPENING = re.compile(
    rf"\(([A-Za-z-]++)\s++:sender {_USUAL_AID.pattern}\s++:receiver {_USUAL_SET.pattern}\s++",
    re.ASCII,
)
_USUAL_REST = re.compile(
    rf':content ++"([^"\\]*+)"((?:\s++:(?:{"|".join(TEXT_PARAMETERS)}) ++{_BARE})*+)\s*+\)\s*+',
    re.ASCII,
)
_LONGEST_OPENING = 1024
_REST_OF_LINE = re.compile(rf"(?: ++{_BARE})++(?=\r?\n)")
_JADE_EARLY_END = re.compile(rf'\\"(?= {SPACE}[:)])')
_MORE_MESSAGE = re.compile(r"[():]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_NAME_ALONE = re.compile(_NAME)
_PARAMETERS = ("sender", "receiver", "reply-to", "content", "reply-by", *TEXT_PARAMETERS)


def decode(data: str | bytes, *, charset: str = "utf-8") -> Message:
    """Read one message. Raises `ParseError`, with the line and column."""
    check_size(data)
    try:
        codec = _codec(charset)
        text = data if isinstance(data, str) else data.decode(codec, "surrogateescape")
    except LookupError, ValueError:
        raise ParseError(f"cannot read the message as {excerpt(charset)!r} text") from None
    return _usual_message(text) or _Reader(text.removeprefix("\ufeff"), codec).message()


@lru_cache(maxsize=16)
def _codec(charset: str) -> str:
    codec = codecs.lookup(charset).name
    return "utf-8" if codec == "ascii" else codec


def is_complete(text: str) -> bool:
    """Whether every parenthesis and string is closed, so that more lines cannot help."""
    reader = _Reader(text, "utf-8", early_end=None)
    try:
        while reader.token()[0]:
            pass
    except ParseError as error:
        return error.problem == TOO_DEEP
    return reader.depth <= 0


def encode(message: Message) -> str:
    """Write a message on one line. Its content must be text, bytes or `None`."""
    return f"({' '.join(_parts(message))})"


def pretty(message: Message) -> str:
    """Write a message for people, with a line for each parameter. `decode` reads it too."""
    return "(" + "\n  ".join(_parts(message)) + ")"


def _parts(message: Message) -> list[str]:
    parts = [_name(message.performative, "an act")]
    if message.sender:
        parts.append(f":sender {_aid(message.sender)}")
    if message.receiver:
        parts.append(f":receiver (set {' '.join(map(_aid, message.receiver))})")
    if message.reply_to:
        parts.append(f":reply-to (set {' '.join(map(_aid, message.reply_to))})")
    content, extra = text_content(message)
    if content is not None:
        parts.append(f":content {write_string(content)}")
    values = message.__dict__
    for name, attribute in TEXT_PARAMETERS.items():
        if (value := values[attribute]) is not None:
            parts.append(f":{name} {word_or_string(value)}")
    if message.reply_by:
        parts.append(f":reply-by {write_utc(message.reply_by)}")
    return parts + _user_defined(extra) if extra else parts


@lru_cache(maxsize=256)
def _name_and_addresses(name: str, addresses: tuple[str, ...]) -> str:
    urls = f" :addresses (sequence {' '.join(map(word_or_string, addresses))})" if addresses else ""
    return f"(agent-identifier :name {word_or_string(name)}{urls}"


def _aid(aid: AID) -> str:
    parts = [_name_and_addresses(aid, aid.addresses)]
    if aid.resolvers:
        parts.append(f":resolvers (sequence {' '.join(map(_aid, aid.resolvers))})")
    if aid.user_defined:
        parts += _user_defined(aid.user_defined)
    return " ".join(parts) + ")"


def _user_defined(extra: Mapping[str, str]) -> list[str]:
    return [
        f":{_name('X-' + name, 'a parameter')} {word_or_string(value)}"
        for name, value in extra.items()
    ]


@lru_cache(maxsize=64)
def _name(name: str, what: str) -> str:
    if name.startswith(":") or not _NAME_ALONE.fullmatch(name):
        raise ValueError(f"the name of {what} must be one word, not {excerpt(name)!r}")
    return name


@lru_cache(maxsize=4096)
def _usual_aid(name: str, address: str | None) -> AID:
    return AID(name, address or ())


def _usual_message(text: str) -> Message | None:
    """Most of a gateway's messages: ASCII, one receiver, no escape, and then only bare words."""
    cut = text.find(":content ", 0, _LONGEST_OPENING)
    rest = _USUAL_REST.fullmatch(text, cut) if cut > 0 and text.isascii() else None
    opening = rest and _usual_opening(text[:cut])
    if not rest or not opening:
        return None
    words = iter(rest[2].split())
    given: dict[str, Any] = {TEXT_PARAMETERS[slot[1:]]: next(words) for slot in words}
    return Message(opening[0], sender=opening[1], receiver=opening[2], content=rest[1], **given)


@lru_cache(maxsize=1024)
def _usual_opening(text: str) -> tuple[str, AID, AID] | None:
    """The act, sender and receiver before the content, which recur between two agents."""
    found = _USUAL_OPENING.fullmatch(text)
    return found and (found[1], _usual_aid(found[2], found[3]), _usual_aid(found[4], found[5]))


class _Reader:
    """A cursor that moves through the text once. `start` is where the last token began."""

    __slots__ = ("charset", "depth", "early_end", "position", "start", "text")

    def __init__(
        self, text: str, charset: str, early_end: re.Pattern[str] | None = _JADE_EARLY_END
    ) -> None:
        self.text = text
        self.charset = charset
        self.early_end = early_end
        self.position = self.start = self.depth = 0

    def message(self) -> Message:
        act = self.head()
        if act is None:
            opened = self.token()[0] == _OPEN
            raise self.expected("an act, such as inform" if opened else "'('", again=not opened)
        given: dict[str, Any] = {}
        binary = (0, 0)
        for written in self.slots(given):
            name = written.lower()
            if name in TEXT_PARAMETERS:
                given[TEXT_PARAMETERS[name]] = (
                    self.protocol() if name == "protocol" else self.value()
                )
            elif name == "content":
                given[name] = self.value()
                binary = self.counted_bytes(given)
            elif name == "sender":
                given[name] = self.aid()
            elif name in ("receiver", "reply-to"):
                given.setdefault(name.replace("-", "_"), []).extend(self.aids())
            elif name == "reply-by":
                time = self.value()
                try:
                    given["reply_by"] = read_utc(time)
                except ValueError as error:
                    raise self.error(str(error)) from None
            else:
                self.extension(written, given.setdefault("user_defined", {}), _PARAMETERS)
        self.check_rest(binary)
        restore_content(given)
        return Message(act, **given)

    def protocol(self) -> str:
        """JADE leaves the protocol unquoted even if it has spaces, and ends the line after it."""
        value = self.value()
        if rest := _REST_OF_LINE.match(self.text, self.position):
            self.position = rest.end()
            return value + rest[0]
        return value

    def counted_bytes(self, given: dict[str, Any]) -> tuple[int, int]:
        """Keep counted content that is not text as bytes, and give the span that it fills."""
        if self.text[self.start] != "#" or not _UNDECODED.search(given["content"]):
            return 0, 0
        try:
            given["content"] = given["content"].encode(self.charset, "surrogateescape")
        except UnicodeError:
            return 0, 0
        return self.start, self.position

    def check_rest(self, binary: tuple[int, int]) -> None:
        """Like JADE, ignore a remark after the message, but not what may belong to a message."""
        text = self.text
        if more := _MORE_MESSAGE.search(text, self.position):
            raise ParseError.at(text, more.start(), f"{more[0]!r} after the end of the message")
        if not text.isascii():
            bad = _UNDECODED.search(text, 0, binary[0]) or _UNDECODED.search(text, binary[1])
            if bad:
                raise ParseError.at(text, bad.start(), f"this byte is not {self.charset} text")

    def aids(self) -> list[AID]:
        if usual := _USUAL_SET.match(self.text, self.position):
            self.position = usual.end()
            return [_usual_aid(usual[1], usual[2])]
        return self.several(self.aid)

    def aid(self) -> AID:
        if self.depth < MAX_DEPTH - 1 and (usual := _USUAL_AID.match(self.text, self.position)):
            self.position = usual.end()
            return _usual_aid(usual[1], usual[2])
        head = self.head()
        opened = self.start
        name: str | None = None
        addresses: list[str] = []
        resolvers: list[AID] = []
        extra: dict[str, str] = {}
        if head is None:
            name = self.atom("an agent's name")
            opened = self.start
        elif head.lower() != "agent-identifier":
            raise self.error(f"expected agent-identifier, found {excerpt(head)!r}")
        else:
            for slot in self.slots():
                match slot.lower():
                    case "name":
                        name = self.atom("an agent's name")
                    case "addresses":
                        addresses += self.several(lambda: self.atom("an address"))
                    case "resolvers":
                        resolvers += self.several(self.aid)
                    case _:
                        self.extension(slot, extra, ("name", "addresses", "resolvers"))
        if not name:
            raise ParseError.at(self.text, opened, "an agent identifier needs a name")
        return AID(name, addresses, resolvers, extra)

    def extension(self, name: str, extra: dict[str, str], known: tuple[str, ...]) -> None:
        if name[:2].lower() != "x-":
            nearest = suggestion(":" + name, [":" + slot for slot in known])
            raise self.error(
                f"unknown parameter :{excerpt(name)}{nearest}; your own must start with :X-"
            )
        extra[name[2:]] = self.value()

    def several[T](self, read: Callable[[], T]) -> list[T]:
        """The members of a set or sequence, or one member written alone."""
        before = self.position, self.depth
        if (self.head() or "").lower() not in ("set", "sequence"):
            self.position, self.depth = before
            return [read()]
        members = []
        while not ((token := _TOKEN.match(self.text, self.position)) and token[_CLOSE]):
            members.append(read())
        self.position = token.end()
        self.depth -= 1
        return members

    def slots(self, given: dict[str, Any] | None = None) -> Iterator[str]:
        """Each slot's name, up to the closing parenthesis. The caller reads the values.

        For speed, a message's parameters that are plain words go straight into `given`.
        """
        text = self.text
        while True:
            while given is not None and (usual := _USUAL_SLOT.match(text, self.position)):
                given[TEXT_PARAMETERS[usual[1]]] = usual[2]
                self.position = usual.end()
            slot = _SLOT.match(text, self.position)
            if not slot:
                raise self.expected("a parameter that starts with ':', or ')'")
            self.position = slot.end()
            if slot[1] is None:
                self.depth -= 1
                return
            self.start = slot.start(1) - 1
            yield slot[1]

    def head(self) -> str | None:
        """If a parenthesis and a word come next, pass them and give the word."""
        found = _HEAD.match(self.text, self.position)
        if not found:
            return None
        self.start, self.position = found.span(1)
        self.descend()
        return found[1]

    def value(self) -> str:
        """A word, a string, or the source text of an expression in parentheses."""
        kind, value = self.token()
        if kind != _OPEN:
            return self.checked(kind, value, "a value")
        start, inside = self.start, self.depth
        while self.depth >= inside:
            if not self.token()[0]:
                raise ParseError.at(self.text, start, "this parenthesis is never closed")
        self.start = start
        return self.text[start : self.position]

    def atom(self, what: str) -> str:
        return self.checked(*self.token(), what)

    def checked(self, kind: int, value: str, what: str) -> str:
        if kind == _STRING or (kind == _WORD and value[0] != ":"):
            return value
        raise self.expected(what, again=True)

    def token(self) -> tuple[int, str]:
        """The next token's kind and value. The kind is 0 at the end of the text."""
        found = _TOKEN.match(self.text, self.position)
        if not found or not (kind := found.lastindex):
            self.start = self.position = len(self.text)
            return 0, ""
        self.start, self.position = found.span(kind)
        if kind == _STRING:
            value, self.position = read_string(self.text, self.start, self.early_end, self.charset)
            return kind, value
        if kind == _OPEN:
            self.descend()
        elif kind == _CLOSE:
            self.depth -= 1
        return kind, found[kind]

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.error(TOO_DEEP)

    def expected(self, what: str, *, again: bool = False) -> ParseError:
        """An error about the next token or, with `again`, the last one."""
        if not again:
            self.token()
        found = self.text[self.start : self.position]
        return self.error(
            f"expected {what}, found {repr(excerpt(found)) if found else 'the end of the text'}"
        )

    def error(self, problem: str) -> ParseError:
        return ParseError.at(self.text, self.start, problem)

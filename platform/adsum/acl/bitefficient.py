"""The binary form of a message (SC00069), `fipa.acl.rep.bitefficient.std`. Text is UTF-8."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from adsum.acl.codetable import CodeTable
from adsum.acl.errors import MAX_DEPTH, MAX_SIZE, TOO_DEEP, ParseError, check_size, excerpt
from adsum.acl.message import ACTS, Message
from adsum.acl.parameters import plain_content, restore_content, text_content
from adsum.acl.times import read_utc, write_utc
from adsum.acl.tokens import write_string
from adsum_ontologies import AID

REPRESENTATION = "fipa.acl.rep.bitefficient.std"

_NO_TABLE, _TABLE, _FROZEN_TABLE = 0xFA, 0xFB, 0xFC
_VERSION = 0x10
_USER_DEFINED, _END = 0x00, 0x01
_AID, _ADDRESSES, _RESOLVERS, _AID_EXTENSION = 0x02, 0x02, 0x03, 0x04
_WORD, _WORD_INDEX, _NUMBER, _HEX_NUMBER, _STRING, _STRING_INDEX = range(0x10, 0x16)
_COUNTED_INDEX = 0x18
_COUNT_BYTES = {0x16: 1, 0x17: 2, 0x19: 4}
_OPEN, _CLOSE, _EXPRESSION_AS_TEXT = 0x60, 0x40, 0xFF
_FUSED = (*range(0x10, 0x18), 0x19, 0x18)
"""The token that the low half of a 5n or 7n byte stands for."""
_UTC_TIME = 0x24
_TIME_SIGNS = {0x20: "", 0x21: "+", 0x22: "-", 0x24: "", 0x25: "+", 0x26: "-"}
_FROM_NIBBLES = str.maketrans("123456789acdef", "0123456789+E-.")
_TO_NIBBLES = str.maketrans("0123456789", "123456789a", "TZ")
_DIGITS = re.compile(rb"[^%b]*+." % re.escape(bytes(range(0, 256, 16))), re.DOTALL)
_IS_WORD = re.compile(r'[^\x00-\x20()"]+')
_NUL = re.compile("\0")

_SLOTS = {
    0x0B: "ontology",
    0x02: "sender",
    0x03: "receiver",
    0x0A: "encoding",
    0x0D: "conversation_id",
    0x08: "reply_to",
    0x06: "reply_by",
    0x07: "in_reply_to",
    0x05: "reply_with",
    0x09: "language",
    0x0C: "protocol",
    _USER_DEFINED: "user_defined",
    0x04: "content",
}
"""In the order that JADE writes them."""


def encode(message: Message, table: CodeTable | None = None) -> bytes:
    """Write a message. With a table, words that have been written before become indexes."""
    plain = _Writer(None).message(message)  # First, so that an error leaves the table as it was.
    return plain if table is None else _Writer(table).message(message)


def decode(data: bytes, table: CodeTable | None = None) -> Message:
    """Read one message. Raises `ParseError`, after which the table cannot be trusted."""
    check_size(data)
    return _Reader(data).message(table)


def _is_quoted(text: str) -> bool:
    """Whether this looks like a value that JADE has wrapped in quotes."""
    return len(text) > 1 and text[0] == text[-1] == '"'


class _Writer:
    def __init__(self, table: CodeTable | None) -> None:
        self.table = table
        self.out = bytearray((_NO_TABLE if table is None else _TABLE, _VERSION))

    def message(self, message: Message) -> bytes:
        content, extra = plain_content(message), message.user_defined
        if isinstance(content, str):
            content, extra = text_content(message, _NUL)
        if message.performative in ACTS:
            self.out.append(ACTS.index(message.performative) + 1)
        else:
            self.out.append(_USER_DEFINED)
            self.word(message.performative)
        for code, name in _SLOTS.items():
            value = content if name == "content" else getattr(message, name)
            if code == _USER_DEFINED:
                self.extensions(code, extra.items())
            elif value not in (None, ()):
                self.out.append(code)
                self.slot(name, value)
        self.out.append(_END)
        return bytes(self.out)

    def slot(self, name: str, value: Any) -> None:
        if isinstance(value, bytes):
            self.counted(value)
        elif isinstance(value, datetime):
            stamp = bytes.fromhex(write_utc(value).translate(_TO_NIBBLES) + "0")
            self.out += b"%c%bZ" % (_UTC_TIME, stamp)
        elif isinstance(value, tuple):
            self.aids(value)
        elif name == "sender":
            self.aid(value)
        elif name == "content":
            self.out += b"%c%b\0" % (_STRING, value.encode())
        elif name == "protocol" or _IS_WORD.fullmatch(value):
            self.word(value)
        else:
            self.string(value)

    def aids(self, aids: Iterable[AID]) -> None:
        for aid in aids:
            self.aid(aid)
        self.out.append(_END)

    def aid(self, aid: AID) -> None:
        self.out.append(_AID)
        self.word(aid)
        if aid.addresses:
            self.out.append(_ADDRESSES)
            for address in aid.addresses:
                self.word(address)
            self.out.append(_END)
        if aid.resolvers:
            self.out.append(_RESOLVERS)
            self.aids(aid.resolvers)
        self.extensions(_AID_EXTENSION, aid.user_defined.items())
        self.out.append(_END)

    def extensions(self, code: int, extra: Iterable[tuple[str, str]]) -> None:
        for name, value in extra:
            self.out.append(code)
            self.word(name)
            self.string(value)

    def word(self, text: str) -> None:
        if "\0" in text:
            raise ValueError(f"a bit-efficient word cannot hold a zero byte: {excerpt(text)!r}")
        if not self.indexed(_WORD_INDEX, data := text.encode()):
            self.out += b"%c%b\0" % (_WORD, data)

    def string(self, text: str) -> None:
        data = text.encode()
        if "\0" in text or _is_quoted(text):
            if not self.indexed(_COUNTED_INDEX, data):
                self.counted(data)
        elif not self.indexed(_STRING_INDEX, data):
            self.out += b"%c%b\0" % (_STRING, data)

    def counted(self, data: bytes) -> None:
        code, width = next(item for item in _COUNT_BYTES.items() if len(data) < 256 ** item[1])
        self.out += b"%c%b%b" % (code, len(data).to_bytes(width), data)

    def indexed(self, code: int, data: bytes) -> bool:
        """Write the index of what the table knows; teach it what it does not."""
        if self.table is None:
            return False
        index = self.table.find(data)
        if index is None:
            self.table.add(data)
            return False
        self.out += b"%c%b" % (code, index.to_bytes(self.table.index_bytes))
        return True


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0
        self.table: CodeTable | None = None
        self.learning = False
        self.expanded = 0

    def message(self, table: CodeTable | None) -> Message:
        kind = self.byte()
        if kind not in (_NO_TABLE, _TABLE, _FROZEN_TABLE):
            raise self.unexpected("FA, FB or FC, which start a bit-efficient message")
        if kind != _NO_TABLE:
            self.table, self.learning = table or CodeTable(), kind == _TABLE
        if self.byte() >> 4 != _VERSION >> 4:
            raise self.unexpected("version 1")
        code = self.byte()
        if code > len(ACTS):
            raise self.unexpected("an act")
        act = ACTS[code - 1] if code else self.name()
        given: dict[str, Any] = {"user_defined": {}, "receiver": [], "reply_to": []}
        while (code := self.byte()) != _END:
            match _SLOTS.get(code):
                case None:
                    raise self.unexpected("a parameter")
                case "user_defined":
                    self.extension(given["user_defined"])
                case "sender":
                    given["sender"] = self.aid(self.byte(), 2)
                case "receiver" | "reply_to" as name:
                    given[name] += self.aids(3)
                case "content":
                    given["content"] = self.content()
                case "reply_by":
                    given["reply_by"] = self.time()
                case name:
                    given[name] = self.value()
        if self.data[self.position :].strip():
            raise ParseError("bytes after the end of the message", 1, self.position + 1)
        restore_content(given)
        return Message(act, **given)

    def aids(self, depth: int) -> list[AID]:
        return [self.aid(code, depth) for code in iter(self.byte, _END)]

    def aid(self, code: int, depth: int) -> AID:
        if code != _AID:
            raise self.unexpected("an agent identifier")
        if depth > MAX_DEPTH:
            raise self.error(TOO_DEEP)
        name = self.name()
        addresses: list[str] = []
        resolvers: list[AID] = []
        extra: dict[str, str] = {}
        for part in iter(self.byte, _END):
            if part == _ADDRESSES:
                addresses += map(self.atom, iter(self.byte, _END))
            elif part == _RESOLVERS:
                resolvers += self.aids(depth + 2)
            elif part == _AID_EXTENSION:
                self.extension(extra)
            else:
                raise self.unexpected("a part of an agent identifier")
        return AID(name, addresses, resolvers, extra)

    def extension(self, extra: dict[str, str]) -> None:
        name = self.atom(self.byte())
        extra[name] = self.value()

    def name(self) -> str:
        if name := self.atom(self.byte()):
            return name
        raise self.error("a name is empty")

    def content(self) -> str | bytes:
        code = self.byte()
        data = self.raw(code, learn=False)
        return data if code in _COUNT_BYTES or code == _COUNTED_INDEX else self.text(data)

    def time(self) -> datetime:
        code = self.byte()
        if code not in _TIME_SIGNS:
            raise self.unexpected("a time")
        digits = self.take(9).hex().rstrip("0").translate(_FROM_NIBBLES)
        zone = self.take(1).decode("latin-1") if code >= _UTC_TIME else ""
        try:
            return read_utc(
                f"{_TIME_SIGNS[code]}{digits[:8]}T{digits[8:14]}{digits[14:][-3:]}{zone}"
            )
        except ValueError as error:
            raise self.error(str(error)) from None

    def value(self) -> str:
        """A word, string or number, or the text of an expression in parentheses."""
        code = self.byte()
        if code == _EXPRESSION_AS_TEXT:
            return self.atom(self.byte())
        if code & 0xE0 == _OPEN:
            return self.expression(code)
        text = self.atom(code)
        if code in (_STRING, _STRING_INDEX) and _is_quoted(text):
            return text[1:-1].replace('\\"', '"')
        return text

    def expression(self, code: int) -> str:
        pieces: list[str] = []
        depth = 0
        while True:
            bracket = code & 0xE0 if code & 0xE0 in (_OPEN, _CLOSE) else None
            if bracket:
                if code != bracket and not 0x10 <= code - bracket < 0x10 + len(_FUSED):
                    raise self.unexpected("a part of an expression")
                pieces.append(" (" if bracket == _OPEN else ")")
                depth += 1 if bracket == _OPEN else -1
                if depth > MAX_DEPTH:
                    raise self.error(TOO_DEEP)
                if depth == 0 and code != _CLOSE:
                    raise self.unexpected("the end of the expression")
            if code != bracket:
                token = _FUSED[code & 0x0F] if bracket else code
                text = self.atom(token)
                bare = token < _STRING or (token <= _STRING_INDEX and _is_quoted(text))
                pieces.append(" " + (text if bare else write_string(text)))
            if depth == 0:
                spaced = zip((" (", *pieces), pieces, strict=False)
                return "".join(
                    piece.lstrip(" ") if last == " (" else piece for last, piece in spaced
                )
            code = self.byte()

    def atom(self, code: int) -> str:
        if code not in (_NUMBER, _HEX_NUMBER):
            return self.text(self.raw(code, learn=self.learning))
        found = _DIGITS.match(self.data, self.position)
        nibbles = self.take(len(found[0]) if found else len(self.data)).hex().rstrip("0")
        if not nibbles or "0" in nibbles or "b" in nibbles:
            raise self.error("this is not a number")
        return nibbles.translate(_FROM_NIBBLES)

    def raw(self, code: int, *, learn: bool) -> bytes:
        if code in (_WORD_INDEX, _STRING_INDEX, _COUNTED_INDEX):
            return self.from_table()
        if code in (_WORD, _STRING):
            end = self.data.find(0, self.position)
            data = self.take((end if end >= 0 else len(self.data)) + 1 - self.position)[:-1]
        elif code in _COUNT_BYTES:
            data = self.take(int.from_bytes(self.take(_COUNT_BYTES[code])))
        else:
            raise self.unexpected("a word or a string")
        if learn and self.table:
            self.table.add(data)
        return data

    def from_table(self) -> bytes:
        if self.table is None:
            raise self.error("an index, in a message that has no code table")
        index = int.from_bytes(self.take(self.table.index_bytes))
        data = self.table.get(index, use=self.learning)
        if data is None:
            raise self.error(f"the code table has no entry {index}")
        self.expanded += len(data)
        if self.expanded > MAX_SIZE:
            raise self.error("the code table expands the message past the size limit of 1 MB")
        return data

    def text(self, data: bytes) -> str:
        try:
            return data.decode()
        except UnicodeError:
            raise self.error("the text that ends here is not UTF-8") from None

    def byte(self) -> int:
        return self.take(1)[0]

    def take(self, count: int) -> bytes:
        start, self.position = self.position, self.position + count
        if self.position > len(self.data):
            raise ParseError("the message ends too soon", 1, len(self.data) + 1)
        return self.data[start : self.position]

    def unexpected(self, wanted: str) -> ParseError:
        return self.error(f"expected {wanted}, found the byte {self.data[self.position - 1]:02X}")

    def error(self, problem: str) -> ParseError:
        return ParseError(problem, 1, self.position)

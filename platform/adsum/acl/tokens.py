"""The words and strings that ACL text and SL have in common."""

import re
from base64 import b64decode, b64encode

from adsum.acl.errors import ParseError

SPACE = r"[\x00-\x20]*+"
WORD = r'[^\x00-\x20()"][^\x00-\x20()]*+'
STRING_START = r'"|\#[0-9]++"'

_CLOSING_QUOTE = re.compile(r'"(?<!\\")')
_BOUNDARY = re.compile(r"[\x00-\x20():]|\Z")
_COUNT = re.compile(r'#([0-9]{1,9})"')
# What every reader takes for a word: ASCII, and not the start of a number, slot or variable.
_PLAIN_WORD = re.compile(r'(?![-#@:?0-9]|[+.][.0-9])[^\x00-\x20()"\x7f-\U0010ffff]+')


def is_plain_word(text: str) -> bool:
    """Whether a text can be written without quotes."""
    return _PLAIN_WORD.fullmatch(text) is not None


def word_or_string(text: str) -> str:
    """Write a text bare if that is safe, and as a string if not."""
    return text if _PLAIN_WORD.fullmatch(text) else write_string(text)


def write_string(text: str) -> str:
    """Write a quoted string, or a counted one if a last backslash would hide the closing quote."""
    if not text.endswith("\\"):
        return '"' + text.replace('"', '\\"') + '"'
    # JADE counts UTF-16 units. Count bytes, as FIPA does, only where that count would mislead.
    count = len(text.encode("utf-16-le", "surrogatepass")) // 2
    if _counted(text, 0, count, "utf-8") != text:
        count = len(text.encode())
    return f'#{count}"{text}'


def read_string(
    text: str, start: int, early_end: re.Pattern[str] | None, charset: str = "utf-8"
) -> tuple[str, int]:
    """Read the quoted or counted string at `start`; give its value and where it ends.

    JADE writes a value's last backslash straight before the closing quote. If the string makes
    no sense otherwise, it ends at the last match of `early_end`, which finds such a pair.
    """
    if text[start] == "#":
        count = _COUNT.match(text, start)
        value = _counted(text, count.end(), int(count[1]), charset) if count else None
        if count is None or value is None:
            raise ParseError.at(text, start, "this counted string does not end where it says")
        return value, count.end() + len(value)
    closing = _CLOSING_QUOTE.search(text, start + 1)
    end = closing.end() if closing else 0
    if early_end and not (end and _BOUNDARY.match(text, end)):
        for pair in early_end.finditer(text, start + 1, end or len(text)):
            end = pair.end()
    if not end:
        raise ParseError.at(text, start, "this string has no closing quote")
    return text[start + 1 : end - 1].replace('\\"', '"'), end


def _counted(text: str, start: int, count: int, charset: str) -> str | None:
    """The next `count` bytes or, failing that, UTF-16 units, provided a token ends there."""
    for codec, size, errors in (
        (charset, count, "surrogateescape"),
        ("utf-16-le", 2 * count, "surrogatepass"),
    ):
        try:
            data = text[start : start + count].encode(codec, errors)
            value = data[:size].decode(codec, errors)
        except UnicodeError:
            continue
        whole = len(data) >= size and text.startswith(value, start)
        if whole and _BOUNDARY.match(text, start + len(value)):
            return value
    return None


def to_base64(data: bytes) -> str:
    """Bytes as Base64 text."""
    return b64encode(data).decode()


def from_base64(text: str) -> bytes | None:
    """The bytes that `to_base64` would turn into this text, if there are any."""
    try:
        data = b64decode(text, validate=True)
    except ValueError:
        return None
    return data if to_base64(data) == text else None

"""Takes the HTML out of a text."""

import html
import re

_BLOCKS = "p|div|li|tr|h[1-6]|blockquote|title|table|ul|ol|section|article"
_TAG = re.compile(
    r"<(?i:(script|style|nav|footer)\b.*?(?:</\1>|\Z))|<!--.*?(?:-->|\Z)|<[!?][^<>]*>"
    rf"|</?(?:(?P<block>(?i:{_BLOCKS}))|[a-z][a-z0-9]*|BR|TD)(?:\s[^<>]*)?/?>",
    re.DOTALL,
)
"""Other tags in capitals are left, since news wires write tickers that way: "Acme <ACM>"."""
_ENTITIES = re.compile(r"&(?:nbsp|#160|#xa0);|(?:&(?!nbsp;|#160;|#xa0;)#?\w+;\w*)+")
_PARAGRAPH = "\x00"


def _blank(tag: re.Match[str]) -> str:
    return ("\n\n" if tag["block"] else "").ljust(len(tag[0]))


def blanked(text: str) -> str:
    """The text with spaces for its tags and letters for its entities; words keep their places."""
    if "<" in text:
        text = _TAG.sub(_blank, text)
    if "&" in text:
        text = _ENTITIES.sub(lambda word: html.unescape(word[0]).ljust(len(word[0])), text)
    return text


def _gap(tag: re.Match[str]) -> str:
    return _PARAGRAPH if tag["block"] else " " * tag[0].lower().startswith(("<br", "<td", "<th"))


def prose(source: str) -> str:
    """The paragraphs of a page or a fragment, as plain text."""
    parts = (
        " ".join(html.unescape(part).split()) for part in _TAG.sub(_gap, source).split(_PARAGRAPH)
    )
    return "\n\n".join(filter(None, parts))

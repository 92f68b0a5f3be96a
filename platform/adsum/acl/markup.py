"""The XML that messages and envelopes share: no DTD, so no entities, and bounded depth."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from adsum.acl.errors import MAX_DEPTH, TOO_DEEP, ParseError, excerpt
from adsum.acl.parameters import without_prefix
from adsum_ontologies import AID

UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
"""The characters that XML 1.0 cannot hold in any way."""

_SPACE = " \t\r\n"
_NEEDS_CARE = re.compile('[&<>"\x00-\x1f\ufffe\uffff]')
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_IN_ATTRIBUTE = _IN_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})


@dataclass(slots=True)
class Element:
    """An XML element, and where it starts."""

    tag: str
    attributes: dict[str, str]
    line: int
    column: int
    children: list[Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    def exact_text(self) -> str:
        """The text inside, where no element may be."""
        if self.children:
            raise self.children[0].error(f"is not allowed in <{self.tag}>; write < as &lt;")
        return "".join(self.pieces)

    def text(self) -> str:
        """The text inside, less any indentation around it."""
        text = self.exact_text()
        return text if self.attributes.get("xml:space") == "preserve" else text.strip(_SPACE)

    def value(self, attribute: str) -> str:
        """An attribute or, if it is absent, the text."""
        return self.attributes[attribute] if attribute in self.attributes else self.text()

    def each(self, tag: str) -> list[Element]:
        """The children, which must all have this tag."""
        for child in self.children:
            if child.tag != tag:
                raise child.error(f"is not allowed in <{self.tag}>; expected <{tag}>")
        if "".join(self.pieces).strip():
            raise self.error(f"holds <{tag}> elements, not text")
        return self.children

    def error(self, problem: str) -> ParseError:
        """An error about this element."""
        return ParseError(f"<{excerpt(self.tag)}> {problem}", self.line, self.column)


def parse(data: str | bytes, root: str) -> Element:
    """Read a document whose root has the given tag. Raises `ParseError`."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    path = [Element("", {}, 1, 1)]

    def refusal(problem: str) -> ParseError:
        return ParseError(problem, parser.CurrentLineNumber, parser.CurrentColumnNumber + 1)

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(path) > MAX_DEPTH:
            raise refusal(TOO_DEEP)
        element = Element(tag, attributes, parser.CurrentLineNumber, parser.CurrentColumnNumber + 1)
        path[-1].children.append(element)
        path.append(element)

    def doctype(*declaration: object) -> None:
        raise refusal("a DOCTYPE is not allowed, because it can declare entities")

    parser.StartDoctypeDeclHandler = doctype
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: path.pop()
    parser.CharacterDataHandler = lambda text: path[-1].pieces.append(text)
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        problem = f"not XML: {expat.ErrorString(error.code)}"
        raise ParseError(problem, error.lineno, error.offset + 1) from None
    except ParseError:
        raise
    except ValueError, LookupError:
        raise ParseError("the XML is not in a character set that can be read") from None
    [element] = path[0].children
    if element.tag != root:
        raise element.error(f"is not the root that was expected, <{root}>")
    return element


def read_aids(holder: Element) -> list[AID]:
    """The identifiers in an element. Names and URLs may be attributes or text."""
    return list(map(_read_aid, holder.each("agent-identifier")))


def read_aid(holder: Element) -> AID:
    """The one identifier in an element."""
    found = read_aids(holder)
    if len(found) != 1:
        raise holder.error("must hold exactly one <agent-identifier>")
    return found[0]


def _read_aid(element: Element) -> AID:
    name = ""
    addresses: list[str] = []
    resolvers: list[AID] = []
    extra: dict[str, str] = {}
    for child in element.children:
        if child.tag == "name":
            name = child.value("id")
        elif child.tag == "addresses":
            addresses += (url.value("href") for url in child.each("url"))
        elif child.tag == "resolvers":
            resolvers += read_aids(child)
        else:
            read_extension(child, extra)
    if not name:
        raise element.error("needs a name")
    return AID(name, addresses, resolvers, extra)


def read_extension(element: Element, extra: dict[str, str]) -> None:
    """Add `<user-defined href="X-name">`, or JADE's `<X-name>`, to `extra`."""
    if element.tag == "user-defined" and "href" in element.attributes:
        extra[without_prefix(element.attributes["href"])] = element.text()
    elif element.tag != without_prefix(element.tag):
        extra[without_prefix(element.tag)] = element.text()
    else:
        raise element.error('is unknown here; your own are <user-defined href="X-name">')


def escape(text: str) -> str:
    """Text for the inside of an element."""
    return _writable(text).translate(_IN_TEXT) if _NEEDS_CARE.search(text) else text


def attribute(text: str) -> str:
    """Text as an attribute's value, with the quotes."""
    return f'"{_writable(text).translate(_IN_ATTRIBUTE)}"'


def leaf(tag: str, text: str, attributes: str = "") -> str:
    """An element whose `Element.text` is exactly this text."""
    if text != text.strip(_SPACE):
        attributes += ' xml:space="preserve"'
    return f"<{tag}{attributes}>{escape(text)}</{tag}>"


def extension(name: str, value: str) -> str:
    """A user-defined parameter. JADE drops the connection if the type is left out."""
    return leaf("user-defined", value, f' href={attribute("X-" + name)} type="string"')


def _writable(text: str) -> str:
    if found := UNWRITABLE.search(text):
        raise ValueError(f"XML cannot carry the character {found[0]!r} in {excerpt(text)!r}")
    return text

"""`adsum acl`: convert a message between its encodings."""

import sys
from enum import StrEnum
from typing import Annotated

import typer


class Form(StrEnum):
    """An encoding of a message."""

    STRING = "string"
    XML = "xml"
    BIT_EFFICIENT = "bit-efficient"
    JSON = "json"


def convert(
    file: Annotated[
        typer.FileBinaryRead,
        typer.Argument(metavar="FILE", help="A file with one message, or - for standard input."),
    ],
    source: Annotated[
        Form, typer.Option("--from", case_sensitive=False, help="The file's encoding.")
    ] = Form.STRING,
    target: Annotated[
        Form, typer.Option("--to", case_sensitive=False, help="The encoding to print.")
    ] = Form.STRING,
    charset: Annotated[
        str, typer.Option(help="The character set of a message in string form.")
    ] = "utf-8",
) -> None:
    """Convert an ACL message between the string, XML, bit-efficient and JSON forms."""
    from adsum.acl import bitefficient, json, string, xml
    from adsum.acl.errors import MAX_SIZE

    data = file.read(MAX_SIZE + 1)
    if source is Form.STRING:
        message = string.decode(data, charset=charset)
    else:
        readers = {Form.XML: xml, Form.BIT_EFFICIENT: bitefficient, Form.JSON: json}
        message = readers[source].decode(data)
    if target is Form.BIT_EFFICIENT:
        output = bitefficient.encode(message)
    else:
        writers = {Form.STRING: string.pretty, Form.XML: xml.encode, Form.JSON: json.encode}
        output = writers[target](message).encode() + b"\n"
    sys.stdout.buffer.write(output)

"""Typed content: concepts and results, to and from `json` and `fipa-sl`.

There is no registry. Reading is directed by the types that the caller expects.
"""

from adsum.acl.content.errors import ContentError
from adsum.acl.content.json import from_json, to_json
from adsum.acl.content.questions import language_of, peek_name, read_content, write_content
from adsum.acl.content.redaction import redact
from adsum.acl.content.replies import read_reply, write_reply
from adsum.acl.content.sl_reader import from_term
from adsum.acl.content.sl_writer import to_term

__all__ = [
    "ContentError",
    "from_json",
    "from_term",
    "language_of",
    "peek_name",
    "read_content",
    "read_reply",
    "redact",
    "to_json",
    "to_term",
    "write_content",
    "write_reply",
]

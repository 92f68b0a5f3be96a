"""FIPA-ACL messages and their encodings. Nothing here does I/O."""

from adsum.acl.message import ACTS, Message
from adsum_ontologies import AID

__all__ = ["ACTS", "AID", "Message"]

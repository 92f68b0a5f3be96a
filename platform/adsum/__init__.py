"""A FIPA multi-agent platform. Names load on first use, so that one-shot commands start fast."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adsum.acl import AID as AID
    from adsum.acl import Message as Message
    from adsum.agent import Agent as Agent
    from adsum.agent import State as State
    from adsum.client import Client as Client
    from adsum.kernel.errors import AskError as AskError
    from adsum.kernel.errors import Fail as Fail
    from adsum.kernel.errors import Failed as Failed
    from adsum.kernel.errors import NoReply as NoReply
    from adsum.kernel.errors import NotUnderstood as NotUnderstood
    from adsum.kernel.errors import ReadOnlyError as ReadOnlyError
    from adsum.kernel.errors import Refuse as Refuse
    from adsum.kernel.errors import Refused as Refused
    from adsum.kernel.errors import SpawnError as SpawnError
    from adsum.kernel.errors import refusing as refusing
    from adsum.kernel.marks import background as background
    from adsum.kernel.marks import every as every
    from adsum.kernel.marks import on as on
    from adsum.kernel.marks import step as step
    from adsum.runtime import Platform as Platform
    from adsum.web.dashboard import Page as Page
    from adsum_ontologies import Action as Action
    from adsum_ontologies import Concept as Concept
    from adsum_ontologies import Ontology as Ontology
    from adsum_ontologies import Predicate as Predicate
    from adsum_ontologies import Private as Private
    from adsum_ontologies.common import Progress as Progress
    from adsum_ontologies.common import Reason as Reason

_NAMES = {
    "adsum.acl": "AID Message",
    "adsum.agent": "Agent State",
    "adsum.client": "Client",
    "adsum.kernel.errors": "AskError Fail Failed NoReply NotUnderstood ReadOnlyError Refuse"
    " Refused SpawnError refusing",
    "adsum.kernel.marks": "background every on step",
    "adsum.runtime": "Platform",
    "adsum.web.dashboard": "Page",
    "adsum_ontologies": "Action Concept Ontology Predicate Private",
    "adsum_ontologies.common": "Progress Reason",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'adsum' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return __all__

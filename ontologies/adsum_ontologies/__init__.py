"""What agents say: concepts, actions and predicates, with one module for each vocabulary."""

from importlib import import_module
from typing import TYPE_CHECKING

from adsum_ontologies.aid import AID

if TYPE_CHECKING:
    from adsum_ontologies.concept import Action, Concept, Ontology, Predicate, Private

__all__ = ["AID", "Action", "Concept", "Ontology", "Predicate", "Private"]


def __getattr__(name: str) -> object:
    """Import pydantic on first use, so that code which needs only `AID` starts fast."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("adsum_ontologies.concept"), name)

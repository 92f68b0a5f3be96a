"""The names of the methods, apart from the modules that need NumPy to run them."""

from enum import StrEnum

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Similarity(StrEnum):
    """How texts are compared."""

    BLEND = "blend"
    KEYWORDS = "keywords"
    KL = "kl"
    TOPICS = "topics"
    EMBEDDINGS = "embeddings"


class Goal(StrEnum):
    """What an assignment aims for."""

    STABLE = "stable"
    TOTAL = "total"

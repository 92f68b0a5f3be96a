"""What any conversation may carry, whatever its ontology."""

from adsum_ontologies.concept import Concept


class Reason(Concept):
    """Why a message was refused, failed or was not understood.

    `code` and `args` are for programs, such as FIPA's `(missing-parameter frame slot)`.
    `text` is for people.
    """

    code: str
    args: tuple[str, ...] = ()
    text: str = ""

    def __str__(self) -> str:
        return self.text or " ".join((self.code, *self.args))


class Progress(Concept):
    """How far a long request has come. It travels in an `agree`."""

    done: float = 0
    total: float | None = None
    note: str = ""

"""What the AMS and the DF have in common."""

from typing import Any, ClassVar

from adsum.kernel.agent import BaseAgent
from adsum.kernel.errors import Refuse
from adsum.kernel.scope import SCOPE
from adsum_ontologies.management import AMSAgentDescription, DFAgentDescription, SearchConstraints


def require(frame: Any, slot: str) -> None:
    if getattr(frame, slot) is None:
        raise Refuse(code="missing-parameter", args=(frame.__wire_name__, slot))


def result_limit(constraints: SearchConstraints) -> int | None:
    """FIPA's rule: one result unless asked for more, and all for a negative number."""
    wanted = constraints.max_results
    return 1 if wanted is None else None if wanted < 0 else wanted


class Service(BaseAgent[Any]):
    _refusals: ClassVar[frozenset[str]] = frozenset(
        {
            "unsupported-function",
            "missing-argument",
            "unexpected-argument",
            "unexpected-argument-count",
            "missing-parameter",
            "unexpected-parameter",
            "unrecognised-parameter-value",
        }
    )

    @property
    def _asker(self) -> str:
        mail = SCOPE.get().mail
        assert mail is not None
        return mail.sender

    def _frame[D: (AMSAgentDescription, DFAgentDescription)](
        self, description: Any, kind: type[D]
    ) -> D:
        """A description of the kind that this service keeps."""
        if isinstance(description, kind):
            return description
        if description.model_fields_set <= {"name"}:  # JSON may leave out its "@type"
            return kind(name=description.name)
        raise Refuse(code="unexpected-argument", args=(description.__wire_name__,))

    def _subject(self, description: AMSAgentDescription | DFAgentDescription) -> str:
        """Whom a description is about, as mail would name them."""
        require(description, "name")
        return self._port.router.short(description.name)

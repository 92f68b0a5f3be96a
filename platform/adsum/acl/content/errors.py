"""Content that cannot be read, explained with FIPA's reasons."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from adsum.acl.content.shapes import members, records_in
from adsum.acl.errors import excerpt, suggestion
from adsum_ontologies.common import Reason
from adsum_ontologies.concept import TYPE_KEY, kebab

HIDDEN = "[private]"
_MOST_PROBLEMS = 3
_TOO_MANY_TO_LIST = 20_000


class ContentError(ValueError):
    """Content that is malformed or not what was expected. `reason` is the answer to send."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


def problem(code: str, *args: str, text: str) -> ContentError:
    """The error for one of FIPA's reasons, such as `(missing-parameter frame slot)`."""
    return ContentError(Reason(code=code, args=tuple(map(_printable, args)), text=_printable(text)))


def unreadable(text: str) -> ContentError:
    """The error for content whose syntax is wrong."""
    return problem("unrecognised-value", "content", text=text)


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def frame_name(record: type) -> str:
    """The name of a model or a dataclass on the wire."""
    name: str = getattr(record, "__wire_name__", None) or kebab(record.__name__.partition("[")[0])
    return name


def explain(error: ValidationError, expected: Any) -> ContentError:
    """Pydantic's first complaint as a FIPA reason, with a few more of them in its text."""
    if error.error_count() > _TOO_MANY_TO_LIST:
        return unreadable(f"{error.error_count():,} values in the content have the wrong type")
    details = error.errors(include_url=False, include_context=False)[:100]
    if details[0]["type"] in ("json_invalid", "string_unicode"):
        return unreadable(f"the content cannot be read: {details[0]['msg']}")
    # A member of a union that "@type" rules out has nothing useful to say.
    ruled_out = {d["loc"][:-1] for d in details if d["loc"][-1:] == (TYPE_KEY,)}
    relevant = [
        detail
        for detail in details
        if not any(detail["loc"][: len(branch)] == branch for branch in ruled_out)
    ] or [detail for detail in details if detail["loc"][-1:] == (TYPE_KEY,)]
    # A misspelt name also leaves a field missing, and is the better clue.
    relevant.sort(key=lambda detail: detail["type"] != "extra_forbidden")
    reasons = [_explain(detail, expected).reason for detail in relevant[:_MOST_PROBLEMS]]
    text = "; ".join(dict.fromkeys(reason.text for reason in reasons))
    return problem(reasons[0].code, *reasons[0].args, text=text)


def _explain(detail: ErrorDetails, expected: Any) -> ContentError:
    owner, path, private = _locate(detail["loc"], expected)
    frame = frame_name(owner) if owner else "content"
    slot = next((part for part in reversed(path) if not part.isdigit()), frame)
    where = ".".join(path) or frame
    positional = getattr(owner, "__positional__", False)
    if detail["type"] == "missing" and path and not path[-1].isdigit():
        text = f"{frame} needs {slot}" + (f" (at {where})" if where != slot else "")
        if positional:
            return problem("missing-argument", slot, text=text)
        return problem("missing-parameter", frame, slot, text=text)
    if detail["type"] == "extra_forbidden" and owner:
        known = [member.wire_name for member in members(owner)]
        text = f"{frame} has no {slot}{suggestion(slot, known)}; it takes "
        return problem(
            "unexpected-parameter", frame, slot, text=text + (", ".join(known) or "none")
        )
    given = detail["input"]
    simple = isinstance(given, (str, int, float))
    value = HIDDEN if private else excerpt(str(given)) if simple else "..."
    message = detail["msg"].removeprefix("Value error, ")
    text = f"{where}: {message[:1].lower()}{excerpt(message[1:], 400)}"
    text += f" (got {value!r})" if simple and not private else ""
    return problem("unrecognised-parameter-value", slot, value, text=text)


def _locate(location: tuple[int | str, ...], expected: Any) -> tuple[type | None, list[str], bool]:
    """The innermost record on the way to an error, the way itself, and whether it is private."""
    candidates = records_in(expected)
    owner = candidates[0] if len(candidates) == 1 else None
    in_union, private = len(candidates) > 1, False
    path: list[str] = []
    for part in location:
        if in_union and isinstance(part, str):  # Pydantic names the member that it tried.
            named = tuple(c for c in candidates if c.__name__ in part or frame_name(c) == part)
            candidates, in_union = tuple(sorted(named, key=lambda c: -len(c.__name__))), False
            continue
        path.append(excerpt(str(part)))
        if isinstance(part, str) and candidates:
            owner = candidates[0]
            member = next((m for m in members(owner) if part in (m.wire_name, m.name)), None)
            if member:
                candidates, in_union = member.records, member.is_union
                private |= member.private
    return owner, path, private

"""What an agent class declares: its handlers, hooks, steps and state, worked out once."""

import functools
import inspect
import typing
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from adsum.acl import Message
from adsum.acl.content.marks import mistaken_for_text
from adsum.kernel.marks import Mark
from adsum_ontologies.annotations import alternatives, signature
from adsum_ontologies.concept import Concept, family, kebab, result_type

ANSWERS = {
    "request": "inform",
    "request-when": "inform",
    "request-whenever": "inform",
    "query-if": "inform",
    "query-ref": "inform",
    "subscribe": "inform",
    "cfp": "propose",
    "accept-proposal": "inform",
    "propose": "accept-proposal",
}
"""The acts that always get an answer, and the act that carries what the handler returns."""

Method = Callable[..., Coroutine[Any, Any, Any]]


@dataclass(frozen=True, slots=True)
class Handler:
    act: str
    accepts: type | None
    """A concept class, `str` or `bytes`; `None` takes whatever no other handler does."""
    method: Callable[..., Any]
    label: str
    parameters: tuple[str, ...]
    """What each parameter is given: `content`, `message` or `offer`."""
    concurrent: int
    streams: bool
    answers: bool
    """Whether returning `None` is an answer too."""
    result: Any
    plain: bool
    """Whether the call is just `await method(agent, content)`."""


@dataclass(frozen=True)
class Marked:
    """A hook, tick, step or background task."""

    name: str
    label: str
    method: Method
    mark: Mark


@dataclass
class Blueprint:
    kind: type
    wire_name: str
    state: type[BaseModel] | None
    handlers: list[Handler] = field(default_factory=list)
    by_class: dict[str, dict[type | None, Handler]] = field(default_factory=dict)
    plain: dict[str, dict[type | None, Handler]] = field(default_factory=dict)
    """The handlers of `by_class` that take the short path."""
    plain_by_name: dict[tuple[str, str | None], Handler] = field(default_factory=dict)
    """The same by act and wire name, for mail from another node."""
    marked: dict[str, list[Marked]] = field(default_factory=dict)
    steps: dict[str, Marked] = field(default_factory=dict)
    _by_name: dict[str, dict[str, type[Concept]]] = field(default_factory=dict)

    @property
    def ontologies(self) -> list[str]:
        named = (getattr(handler.accepts, "__ontology__", None) for handler in self.handlers)
        return sorted(set(filter(None, named)))

    def accepted(self, act: str, wanted: str | None = None) -> dict[str, type[Concept]]:
        """The concepts that an act's handlers take, subclasses included, by wire name."""
        known = self._by_name.get(act)
        if known is None or (wanted and wanted not in known):
            handled = [k for k in self.by_class.get(act, ()) if k and issubclass(k, Concept)]
            members = [member for kind in handled for member in family(kind)] + handled
            known = self._by_name[act] = {member.__wire_name__: member for member in members}
        return known

    def handler_for(self, act: str, kind: type) -> Handler | None:
        table = self.by_class.get(act, {})
        return table.get(kind) or next((table[b] for b in kind.__mro__ if b in table), None)


def blueprint_of(kind: type) -> Blueprint:
    found: Blueprint | None = vars(kind).get("__adsum_blueprint__")
    if found is None:
        found = _inspect(kind)
        setattr(kind, "__adsum_blueprint__", found)  # noqa: B010
    return found


def _inspect(kind: type) -> Blueprint:
    wire_name = vars(kind).get("wire_name") or kebab(kind.__name__)
    blueprint = Blueprint(kind, wire_name, _state_model(kind))
    owners: dict[tuple[str, type | None], type] = {}
    for owner, name, marks in _marked_names(kind):
        method, label = getattr(kind, name), f"{kind.__name__}.{name}"
        for mark in marks:
            if mark.kind != "act":
                marked = Marked(kebab(name), label, _awaitable(method), mark)
                blueprint.marked.setdefault(mark.kind, []).append(marked)
                continue
            for handler in _handlers(method, label, mark):
                table = blueprint.by_class.setdefault(mark.act, {})
                if owners.get((mark.act, handler.accepts)) is owner:
                    rival = table[handler.accepts].label
                    raise TypeError(f"{rival} and {label} both handle the same {mark.act}")
                owners[mark.act, handler.accepts] = owner
                table[handler.accepts] = handler
    blueprint.handlers = [h for table in blueprint.by_class.values() for h in table.values()]
    blueprint.plain = {
        act: {kind: handler for kind, handler in table.items() if handler.plain}
        for act, table in blueprint.by_class.items()
    }
    blueprint.plain_by_name = {
        (act, kind.__wire_name__): handler
        for act, table in blueprint.plain.items()
        for kind, handler in table.items()
        if kind and issubclass(kind, Concept)
    }
    blueprint.steps = {marked.name: marked for marked in blueprint.marked.get("step", ())}
    return blueprint


def _marked_names(kind: type) -> Iterator[tuple[type, str, list[Mark]]]:
    """The marked methods, base classes first. An override keeps the marks of what it replaces."""
    found: dict[str, tuple[type, str, list[Mark]]] = {}
    for owner in reversed(kind.__mro__):
        for name, member in vars(owner).items():
            if inspect.isfunction(member) and (marks := vars(member).get("__adsum_marks__")):
                found[name] = (owner, name, marks)
    return iter(found.values())


def _state_model(kind: type) -> type[BaseModel] | None:
    for owner in kind.__mro__:
        for base in vars(owner).get("__orig_bases__", ()):
            if not hasattr(typing.get_origin(base), "mailbox_size"):
                continue
            model = typing.get_args(base)[0]
            if isinstance(model, type) and issubclass(model, BaseModel):
                return model
            if model is not Any and not isinstance(model, typing.TypeVar):
                raise TypeError(f"the state of {kind.__name__} must be a pydantic model")
    return None


def _awaitable(method: Callable[..., Any]) -> Method:
    if inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method):
        return typing.cast("Method", method)

    @functools.wraps(method)
    async def call(*arguments: Any) -> Any:
        result = method(*arguments)
        return await result if inspect.isawaitable(result) else result

    return call


def _handlers(method: Callable[..., Any], label: str, mark: Mark) -> Iterator[Handler]:
    """One handler for each class that the method's first parameter admits."""
    hints = _parameter_types(method, label)
    roles = ["message" if hint is Message else "offer" for hint in hints]
    kinds: tuple[type | None, ...] = (None,)
    if "offer" in roles:
        first = roles.index("offer")
        roles[first] = "content"
        kinds = alternatives(hints[first])
    if "offer" in roles and not mark.act.endswith("-proposal"):
        raise TypeError(f"{label} may take the content and a Message, and nothing more")
    streams = inspect.isasyncgenfunction(method)
    if mark.act == "subscribe" and not streams and "content" in roles:
        raise TypeError(f"{label} must yield its updates")
    for kind in kinds:
        typed = isinstance(kind, type) and issubclass(kind, Concept)
        if not typed and kind not in (None, str, bytes):
            raise TypeError(f"{label} must take a Concept, str, bytes or Message, not {kind}")
        if typed:
            _check_result(typing.cast("type[Concept]", kind))
        result = bool if mark.act == "query-if" and typed else Any
        if typed and mark.act in ("request", "query-ref") and not streams:
            result = result_type(typing.cast("type[Concept]", kind))
        yield Handler(
            act=mark.act,
            accepts=kind,
            method=_awaitable(method),
            label=label,
            parameters=tuple(roles),
            concurrent=mark.concurrent,
            streams=streams,
            answers=mark.act in ANSWERS and roles != ["message"],
            result=result,
            plain=roles == ["content"]
            and not (mark.concurrent or streams or mark.act.endswith("-proposal")),
        )


def _check_result(content: type[Concept]) -> None:
    if other := mistaken_for_text(result_type(content)):
        raise TypeError(
            f"{content.__name__} gives text or {other.__name__}, which another node could not tell"
            " apart; give a Concept with such a field instead"
        )


def _parameter_types(method: Callable[..., Any], label: str) -> list[Any]:
    names = list(signature(method).parameters)[1:]
    try:
        hints = typing.get_type_hints(method)
    except NameError as error:
        raise TypeError(f"{label}: {error}; define it at module level") from None
    if untyped := [name for name in names if name not in hints]:
        raise TypeError(f"{label}: annotate `{untyped[0]}`; its type picks the content to handle")
    return [hints[name] for name in names]

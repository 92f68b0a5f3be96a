"""The decorators of an agent's methods. They only mark; `blueprint` reads the marks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, overload


@dataclass(frozen=True)
class Mark:
    kind: str
    """`act`, `start`, `stop`, `quit`, `every`, `step` or `background`."""
    act: str = ""
    concurrent: int = 0
    seconds: float = 0
    when: Callable[[Any], bool] | None = None

    def __call__[F: Callable[..., Any]](self, method: F) -> F:
        vars(method).setdefault("__adsum_marks__", []).append(self)
        return method


class _Act:
    """`@on.request`, or `@on.request(concurrent=8)`."""

    def __init__(self, act: str) -> None:
        self._act = act

    @overload
    def __call__[F: Callable[..., Any]](self, method: F, /) -> F: ...
    @overload
    def __call__(self, /, *, concurrent: int = 0) -> Mark: ...
    def __call__[F: Callable[..., Any]](
        self, method: F | None = None, /, *, concurrent: int = 0
    ) -> F | Mark:
        if concurrent < 0:
            raise ValueError("concurrent must be a positive number")
        mark = Mark("act", self._act, concurrent)
        return mark if method is None else mark(method)


class _On:
    """Marks a handler for an act, such as `@on.request`, or a hook, such as `@on.start`."""

    accept_proposal = _Act("accept-proposal")
    agree = _Act("agree")
    cancel = _Act("cancel")
    cfp = _Act("cfp")
    confirm = _Act("confirm")
    disconfirm = _Act("disconfirm")
    failure = _Act("failure")
    inform = _Act("inform")
    inform_if = _Act("inform-if")
    inform_ref = _Act("inform-ref")
    not_understood = _Act("not-understood")
    propagate = _Act("propagate")
    propose = _Act("propose")
    proxy = _Act("proxy")
    query_if = _Act("query-if")
    query_ref = _Act("query-ref")
    refuse = _Act("refuse")
    reject_proposal = _Act("reject-proposal")
    request = _Act("request")
    request_when = _Act("request-when")
    request_whenever = _Act("request-whenever")
    subscribe = _Act("subscribe")

    start = Mark("start")
    """Runs before the first message, and again after a restart or a move."""
    stop = Mark("stop")
    """Runs once for each start that succeeded."""
    quit = Mark("quit")
    """Runs when the agent is asked to quit. Raise `Refuse` to stay."""

    def act(self, name: str) -> _Act:
        """The decorator for an act of your own: `@on.act("tell")`."""
        return _Act(name.lower())


on = _On()

background = Mark("background")
"""Runs the method beside the agent's turns from each start, and restarts the agent if it raises."""


def every(*, seconds: float) -> Mark:
    """Runs the method as a turn at this interval. Ticks never overlap, and missed ones merge."""
    if not seconds > 0:
        raise ValueError("seconds must be above 0")
    return Mark("every", seconds=seconds)


@overload
def step[F: Callable[..., Any]](method: F, /) -> F: ...
@overload
def step(*, after: float = 0, when: Callable[[Any], bool] | None = None) -> Mark: ...
def step[F: Callable[..., Any]](
    method: F | None = None, /, *, after: float = 0, when: Callable[[Any], bool] | None = None
) -> F | Mark:
    """Marks a state of the agent's state machine, which begins at the first one defined.

    A step is a turn, and returns the next step or `None`. It runs `after` that many seconds,
    and only `when(agent)` is true; the agent handles its mail meanwhile.
    """
    mark = Mark("step", seconds=after, when=when)
    return mark if method is None else mark(method)

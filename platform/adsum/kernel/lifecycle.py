"""The FIPA agent life cycle."""

from enum import StrEnum

from adsum.kernel.errors import Refuse


class Life(StrEnum):
    UNKNOWN = "unknown"
    """Not yet created, or gone."""
    INITIATED = "initiated"
    ACTIVE = "active"
    SUSPENDED = "suspended"
    WAITING = "waiting"
    TRANSIT = "transit"


_ALIVE = frozenset(Life) - {Life.UNKNOWN}

TRANSITIONS: dict[str, tuple[frozenset[Life], Life]] = {
    "create": (frozenset({Life.UNKNOWN}), Life.INITIATED),
    "invoke": (frozenset({Life.INITIATED}), Life.ACTIVE),
    "suspend": (frozenset({Life.ACTIVE}), Life.SUSPENDED),
    "resume": (frozenset({Life.SUSPENDED}), Life.ACTIVE),
    "wait": (frozenset({Life.ACTIVE}), Life.WAITING),
    "wake-up": (frozenset({Life.WAITING}), Life.ACTIVE),
    "move": (frozenset({Life.ACTIVE}), Life.TRANSIT),
    "execute": (frozenset({Life.TRANSIT}), Life.ACTIVE),
    "quit": (_ALIVE, Life.UNKNOWN),
    "destroy": (_ALIVE, Life.UNKNOWN),
}
"""Each transition, with the states that it may leave and the state that it enters."""


def after(transition: str, state: Life, agent: str) -> Life:
    """The state that a transition leads to. Refuses one that the table does not allow."""
    sources, target = TRANSITIONS[transition]
    if state not in sources:
        raise Refuse(f"cannot {transition} {agent}: it is {state}", code="illegal-transition")
    return target

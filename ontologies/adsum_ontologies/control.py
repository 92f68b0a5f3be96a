"""What the AMS does beyond FIPA's directory: life-cycle commands, and a look at the platform."""

from datetime import datetime
from typing import Any

from adsum_ontologies.aid import AID
from adsum_ontologies.common import Reason
from adsum_ontologies.concept import Action, Concept, Ontology


class Spawned(Concept):
    name: AID


class Spawn(Action[Spawned]):
    """Create and start an agent of an installed class."""

    kind: str
    name: str | None = None
    node: str | None = None
    state: dict[str, Any] | None = None
    settings: dict[str, Any] | None = None


class Suspend(Action[None]):
    """Hold an agent's mail from the end of its present turn."""

    agent: str


class Resume(Action[None]):
    """Let a suspended agent go on, or start a failed one afresh."""

    agent: str


class WakeUp(Action[None]):
    """End an agent's wait."""

    agent: str


class Quit(Action[None]):
    """Ask an agent to end once it has handled the mail that it has. It may refuse."""

    agent: str


class Kill(Action[None]):
    """End an agent now, and delete what it has stored."""

    agent: str


class Move(Action[None]):
    """Move an agent, with its state and its mail, to another node."""

    agent: str
    node: str


class Clone(Action[Spawned]):
    """Start a copy of an agent's state under a new name."""

    agent: str
    name: str | None = None
    node: str | None = None


class AgentInfo(Concept):
    """`state` is a life-cycle state, or `failed`, `dormant` or `away`."""

    name: str
    kind: str
    node: str
    state: str
    durable: bool = False
    mailbox: int = 0
    turns: int = 0
    errors: int = 0
    step: str | None = None
    last_error: str | None = None


class Agents(Concept):
    agents: tuple[AgentInfo, ...]


class ListAgents(Action[Agents]):
    """List every agent and attached client, or just the one with this name."""

    name: str | None = None


class HandlerInfo(Concept):
    """One thing that an agent understands. `content` is a wire name, `text`, `bytes` or `any`."""

    act: str
    content: str
    ontology: str | None = None
    doc: str = ""
    content_schema: dict[str, Any] | None = None
    result_schema: dict[str, Any] | None = None


class Manual(Concept):
    name: str
    kind: str
    doc: str = ""
    services: tuple[str, ...] = ()
    handlers: tuple[HandlerInfo, ...] = ()


class Describe(Action[Manual]):
    """Say what an agent understands, with a JSON Schema for each content."""

    agent: str


class MailInfo(Concept):
    """A message in short, with private fields hidden."""

    act: str
    sender: str
    receiver: str
    content: Any = None
    conversation: str | None = None


class Inspection(Concept):
    agent: AgentInfo
    state: Any = None
    waiting: tuple[MailInfo, ...] = ()


class Inspect(Action[Inspection]):
    """Show an agent's state and the first of its waiting mail."""

    agent: str


class NodeInfo(Concept):
    """`role` is `main`, `leaf` or `cluster`. A leaf's `owner` is `operator` or `participant`."""

    name: str
    role: str
    owner: str | None = None
    online: bool = True
    agents: int | None = None
    classes: tuple[str, ...] = ()


class Nodes(Concept):
    nodes: tuple[NodeInfo, ...]


class ListNodes(Action[Nodes]):
    """List the platform's nodes."""


class Letter(Concept):
    number: int
    node: str
    at: datetime
    mail: MailInfo
    reason: Reason


class Letters(Concept):
    """The latest dead letters. `total` counts all that there have been."""

    letters: tuple[Letter, ...]
    total: int


class ListDeadLetters(Action[Letters]):
    """List the messages that were not handled, and why."""


class Resend(Action[None]):
    """Send a dead letter again, under its sender's name."""

    number: int
    node: str | None = None


CONTROL = Ontology(
    "adsum-platform",
    *(Spawn, Spawned, Suspend, Resume, WakeUp, Quit, Kill, Move, Clone),
    *(ListAgents, Agents, AgentInfo, Describe, Manual, HandlerInfo, Inspect, Inspection, MailInfo),
    *(ListNodes, Nodes, NodeInfo, ListDeadLetters, Letters, Letter, Resend),
)

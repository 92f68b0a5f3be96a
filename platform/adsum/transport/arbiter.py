"""The hub's rules for moves and clones."""

import secrets
from collections.abc import Container
from hashlib import blake2b

import msgspec
from msgspec import msgpack

from adsum.kernel.errors import Refuse
from adsum.kernel.journal import Tables
from adsum.kernel.network import unknown_node
from adsum.kernel.node import Node
from adsum.kernel.wire import Wire
from adsum.transport.roster import Home, Roster
from adsum.transport.vocabulary import Permit, Settle, Transfer

_CLONE = ""


class Arbiter:
    """An agent leaves a participant's node only as it was sent there, or at the AMS's command."""

    def __init__(self, node: Node, roster: Roster, online: Container[str]) -> None:
        self._node = node
        self._roster = roster
        self._online = online
        self._ordered: set[tuple[str, str]] = set()

    def order(self, leaf: str, moving: str | None) -> None:
        """The operator wants an agent moved from this leaf or, with `None`, one cloned."""
        self._ordered.add((leaf, moving or _CLONE))

    def trusts(self, node: str) -> bool:
        leaf = self._roster.leaves.get(node)
        return node == self._node.name or (leaf is not None and leaf.operator)

    def permit(self, permit: Permit, source: str) -> int:
        name, roster = permit.name, self._roster
        self._check_target(permit.node, permit.kind)
        home = None if permit.clone else roster.homes.get(name)
        ordered = (source, _CLONE if permit.clone else name) in self._ordered
        if not (self.trusts(source) or ordered or (home and home.sent_with)):
            text = "an agent that began on a participant's node leaves it only at the AMS's command"
            raise Refuse(text, code="unauthorised")
        if permit.clone:
            if self._node.router.find(name):
                raise Refuse(f"the name {name!r} is taken", code="name-taken")
            return 0
        if home is None and source == self._node.name:
            roster.put_home(name, home := Home(source, source, secrets.randbits(62), permit.kind))
        if home is None or home.node != source:
            raise Refuse(f"{name} is not on node {source!r}", code="not-registered")
        return home.epoch

    def _check_target(self, node: str, kind: str) -> None:
        if node == self._node.name:
            self._node.class_named(kind)
        elif node not in self._roster.leaves:
            raise unknown_node(node)
        elif node not in self._online:
            raise Refuse(f"node {node!r} is offline", code="node-offline")
        elif kind not in self._roster.leaves[node].classes:
            text = f"the class {kind!r} is not installed on node {node!r}"
            raise Refuse(text, code="unknown-class")

    def inspect(self, transfer: Transfer, source: str) -> Transfer:
        """The transfer as it may go on to its target."""
        name, clone = transfer.name, transfer.epoch is None
        image: Tables = msgpack.decode(transfer.image_data)
        facts = image["agent"]
        self.permit(Permit(name=name, kind=facts["kind"], node=transfer.node, clone=clone), source)
        order = (source, _CLONE if clone else name)
        digest = blake2b(msgpack.encode([facts["kind"], facts["settings"]])).digest()
        home = None if clone else self._roster.homes[name]
        if not self.trusts(source):
            if order not in self._ordered and (home is None or home.sent_with != digest):
                raise Refuse(f"{name} is not what was sent to {source!r}", code="unauthorised")
            image.pop("outbox", None)
            image["inbox"] = msgspec.convert(image.get("inbox", {}), dict[int, Wire])
            for mail in image["inbox"].values():
                mail.guest = True
        self._ordered.discard(order)
        if home is not None:
            home.sent_with = digest
            if home.own_entry and source != self._node.name:
                image.setdefault("notes", {})["df"] = home.entry or b"null"
            self._roster.put_home(name, home)
        return transfer.model_copy(update={"image_data": msgpack.encode(image)})

    def winner(self, settle: Settle) -> Home | None:
        """The agent's home, if this claim is the first or repeats the first."""
        home = self._roster.homes.get(settle.name)
        return home if home and home.epoch in (settle.epoch, settle.new_epoch) else None

"""Our agents' XMPP addresses, and the DF's and the AMS's talk of them."""

from functools import lru_cache
from typing import Any

import msgspec

from adsum.acl import AID, sl
from adsum.acl.content import ContentError, language_of
from adsum.acl.errors import ParseError

_COLON = r"\3a"  # XEP-0106; no other character of a name is barred from an address


@lru_cache(maxsize=4096)
def checked(address: str) -> str:
    """An address as a server writes it. Raises `ValueError`, or `OSError` without the extra."""
    try:
        from slixmpp import JID
    except ImportError:
        raise OSError('XMPP needs the extra "xmpp": pip install ".[xmpp]"') from None
    try:
        if full := JID(address).full:
            return str(full)
    except ValueError:
        pass
    raise ValueError(f"{address[:200]!r} is not an XMPP address")


def bare(address: str) -> str:
    return address.partition("/")[0]


def domain_of(address: str) -> str:
    return bare(address).rpartition("@")[2].lower()


class Addresses:
    """`greeter@COMPONENT` for a component, and `USER@HOST/greeter` for an account."""

    def __init__(self, own: str) -> None:
        self.own = bare(checked(own))
        self.shared = "@" in self.own
        """Whether the agents share an account."""

    def of(self, agent: str) -> str:
        if self.shared:
            return f"{self.own}/{agent}"
        return f"{agent.replace(':', _COLON)}@{self.own}"

    def agent_at(self, address: str) -> str | None:
        """The agent that an address names, if it is one of ours."""
        if self.shared:
            account, _, agent = address.partition("/")
            return (agent or None) if account.lower() == self.own else None
        agent, at, domain = bare(address).partition("@")
        return agent.replace(_COLON, ":") if at and domain.lower() == self.own else None

    def in_answer(self, text: str, language: str | None, platform: str) -> str:
        """A search's result with names that an XMPP client can write to."""

        def reachable(name: str) -> str:
            local, _, home = name.partition("@")
            return self.of(local) if home == platform else name

        def renamed(term: Any) -> Any:
            if not isinstance(term, tuple):
                return term
            if term[:2] == ("agent-identifier", sl.Slot("name")):
                return (*term[:2], reachable(sl.as_text(term[2])))
            return tuple(map(renamed, term))

        try:
            if language_of(text, language) == "sl":
                return sl.write(renamed(sl.expressions(text)))
        except ContentError, ParseError:
            return text
        entries = _json(text)
        if not isinstance(entries, list):
            return text
        for entry in entries:
            if isinstance(entry, dict) and entry.get("name"):
                entry["name"] = reachable(AID.of(entry["name"]).name)
        return msgspec.json.encode(entries).decode()

    def in_question(self, text: str, sender: str) -> str:
        """JSON for the DF or the AMS, which may leave out the sender's name or give an address."""
        action = _json(text)
        if not isinstance(action, dict):
            return text
        if isinstance(description := action.get("description"), dict):
            description.setdefault("name", str(sender))
        for frame in (description, action.get("template")):
            if isinstance(frame, dict) and isinstance(name := frame.get("name"), str):
                frame["name"] = self.agent_at(name) or bare(name)
        return msgspec.json.encode(action).decode()


def _json(text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except ValueError, RecursionError:
        return None

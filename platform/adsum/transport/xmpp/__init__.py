"""XMPP, as SPADE speaks it."""

from adsum.transport.xmpp.gateway import Xmpp

__all__ = ["Xmpp"]

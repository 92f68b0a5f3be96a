"""Which acts ask for an answer. The server and the commands share this."""

ASKING = ("request", "query-ref", "query-if", "subscribe")
"""The acts of an ask. Where an agent takes one content in several, the first is used."""

"""Agents, turns, mailboxes, the life cycle, routing and the clock. Nothing here opens a socket."""

"""Agents that put ordinary software at other agents' service, and the broker that lists it."""

from adsum_agents.wrappers.drivers import Command, HttpService, PythonObject
from adsum_agents.wrappers.wrapper import Wrapper

__all__ = ["Command", "HttpService", "PythonObject", "Wrapper"]

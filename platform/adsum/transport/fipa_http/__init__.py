"""FIPA's HTTP transport (SC00084), as JADE speaks it."""

from adsum.transport.fipa_http.gateway import FipaHttp

__all__ = ["FipaHttp"]

"""A FIPA multi-agent platform."""

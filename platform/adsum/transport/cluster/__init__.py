"""A platform of equal nodes on NATS, which holds all that they must agree on."""

"""The ways in which mail leaves a process: links between nodes, and gateways to others."""

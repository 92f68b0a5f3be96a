from adsum import Agent


class Porter(Agent):
    """Can be moved, because both nodes have this file."""

"""The agents that every platform has, and the handles through which others use them."""

"""Starts a ready agent in its container. This runs on the Python of the agent's own layer."""

"""Decides each node's next step."""

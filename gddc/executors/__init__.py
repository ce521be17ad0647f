"""Agents: the packet that they get and the result that they give."""

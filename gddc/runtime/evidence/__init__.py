"""Finds out what a node's work proves, and what a person should look at first."""

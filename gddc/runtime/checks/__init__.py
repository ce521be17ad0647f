"""Judges a node's work: its scope, and the commands of the rules."""

"""Carries out each node's next step, under doit."""

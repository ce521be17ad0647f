"""Keeps each repo's train: its candidates, their checks, and the landings."""

"""Frozen types and pure functions. No I/O."""

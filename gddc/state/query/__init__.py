"""Reads the ledger and git, and hands what it finds to `decide`."""

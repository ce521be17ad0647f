"""Keeps a node's branch and the ledger in step."""

"""The ledger, and what follows from it for each node."""

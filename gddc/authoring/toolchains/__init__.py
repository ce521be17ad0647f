"""Finds how a repo installs what it needs, and how it checks itself. Start at `finding.py`."""

"""Reviews in pull requests, and agents that work from issues."""

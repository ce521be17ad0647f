"""The decisions that only GitHub calls for: pull requests, and agents that work from issues."""

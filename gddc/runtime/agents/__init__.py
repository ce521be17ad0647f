"""Briefs an agent, pays for its call, and records what came of it."""

"""Merges two insertions at one place, which git calls a conflict, by keeping both."""

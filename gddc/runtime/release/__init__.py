"""Deploys to pre, and promotes main to production."""

"""Short notes in one file."""

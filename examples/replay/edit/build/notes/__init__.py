"""Short notes in one file, which can be edited."""

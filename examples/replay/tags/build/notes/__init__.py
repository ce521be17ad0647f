"""Short notes with tags, in one file."""

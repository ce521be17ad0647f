"""Short notes with tags, in one file, which can be edited."""

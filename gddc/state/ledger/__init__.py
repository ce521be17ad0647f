"""The append-only record of all that happened: its rows, and where they are stored."""

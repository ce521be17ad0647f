"""A diff as the desk shows it: its files by risk, and each file's rows."""

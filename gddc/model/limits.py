"""The stated limits on input. docs/nodes.md lists them."""

FILE_BYTES = 1_000_000
NODES = 100_000
NESTING = 50
ID_LENGTH = 100
PATTERN_LENGTH = 1_000
PATTERN_WILDCARDS = 16
UPSTREAM_CONSTRAINTS = 100
LARGE_FILE_BYTES = 5_000_000
"""Past this, a file of the work is flagged, and no diff shows it."""

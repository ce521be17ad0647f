"""One module for each gate: which nodes get it, and what it needs in order to pass."""

"""Who builds a node. The gates ask its `Builder`, and never which kind that is."""

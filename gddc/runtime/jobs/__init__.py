"""A call or a check as a value, and the code that runs one in a checkout."""

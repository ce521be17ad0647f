"""The only code that writes graphs."""

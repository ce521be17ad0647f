"""Functions from a Plan to text."""

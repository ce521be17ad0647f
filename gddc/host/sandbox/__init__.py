"""One policy, and the three systems that can enforce it."""

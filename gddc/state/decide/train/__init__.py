"""Decides what comes next for a repo's train. Nothing here reads or writes anything.

A node that has passed its own gates is a `Rider`. `assemble` applies the riders to main one after
another, the accepted ones first, which gives each its `Candidate`. A rider that conflicts, or is
the first red one, is a `Misfit`, and those behind it close up. `next_orders` then says what to
check, what to land, and which rows to write. The runtime does that, and asks again.
"""

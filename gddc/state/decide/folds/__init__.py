"""The parts of a `History`. Each is a frozen value, whose `after` gives its value after one row.

The type of `event` says which rows a fold takes. `before` is the whole history up to that row.
"""

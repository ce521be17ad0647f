"""Decides what comes next for a node. Nothing here reads or writes anything.

A node's rows in the ledger are folded into a `History`. That, the plan and a little from git are
its `Facts`. `next_step` asks each of the node's gates in turn, and the first that has not passed
gives the answer: a `Stop`, or one `Effect` for the runtime to carry out. The runtime records the
result as more rows, and asks again.
"""

"""Standard streams that are closed, or whose reader has gone, stop no run."""

import atexit
import os
import sys


def make_safe() -> None:
    """A closed descriptor would also be given to the next lock or ledger that is opened."""
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    atexit.register(_drop_unread_output)


def _drop_unread_output() -> None:
    """Python's own last flush would print the error, and change the exit code."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

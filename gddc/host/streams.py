"""Standard streams that are closed, or whose reader has gone, stop no run."""

import atexit
import os
import sys


def make_safe() -> None:
    """Opens closed streams on /dev/null, lest the next lock or ledger get their descriptors."""
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    atexit.register(_drop_unread_output)


def _drop_unread_output() -> None:
    """Discards output whose reader is gone. Python would complain, and change the exit code."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

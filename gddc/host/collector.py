"""Python's cycle collector, set for a process that makes many objects and little garbage."""

import atexit
import gc


def relax() -> None:
    """Makes collections rare. By default they walk all modules again and again, and at the exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

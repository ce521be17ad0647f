"""Python's cycle collector, set for a process that makes many objects and little garbage."""

import atexit
import gc


def relax() -> None:
    """By default it walks the imported modules again and again, and once more at the exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

"""OS file locks. They end with their last holder, so a kill leaves none behind.

A lock is released by closing it, never by unlocking. A supervisor that inherited the descriptor
therefore holds the lock for as long as its job runs.
"""

import fcntl
import os
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

_POLL_SECONDS = 0.02
_GLANCES = 3


class InterruptedRunError(Exception):
    """The run was told to stop."""


class Lock:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.descriptor)


def _try(path: Path, mode: int = fcntl.LOCK_EX) -> Lock | None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o644)
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return Lock(descriptor)


def take(path: Path) -> Lock | None:
    """The lock, unless someone holds it for longer than `is_held` does."""
    for _ in range(_GLANCES):
        if lock := _try(path):
            return lock
        time.sleep(_POLL_SECONDS)
    return None


def wait_for(paths: Sequence[Path], stop: threading.Event | None = None) -> Lock:
    """The first of these locks that is free."""
    stop = stop or threading.Event()
    while not stop.is_set():
        for path in paths:
            if lock := _try(path):
                return lock
        stop.wait(_POLL_SECONDS)
    raise InterruptedRunError


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    lock = _try(path, fcntl.LOCK_SH)
    if lock:
        os.close(lock.descriptor)
    return lock is None

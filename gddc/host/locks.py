"""OS file locks. They end with their last holder, so a kill leaves none behind.

A lock is released by closing it, never by unlocking. A supervisor that inherited the descriptor
therefore holds the lock for as long as its job runs.
"""

import fcntl
import os
import threading
import time
from collections.abc import Sequence
from enum import IntEnum, auto
from pathlib import Path
from typing import Self

_POLL_SECONDS = 0.02
_GLANCES = 3


class InterruptedRunError(Exception):
    """The run was told to stop."""


class LockKind(IntEnum):
    """The locks of a root. A thread waits for them in this order, so no two can deadlock."""

    HEARTBEAT = auto()
    NODE = auto()
    SLOT = auto()
    QUEUE = auto()
    RELEASE = auto()
    G0 = auto()
    CHECK = auto()
    JOB = auto()
    BUDGET = auto()
    FETCH = auto()
    PUSH = auto()
    WORKTREES = auto()
    NOTIFY = auto()
    COMPILE = auto()
    LEDGER = auto()


class _Held(threading.local):
    def __init__(self) -> None:
        self.kinds: list[LockKind] = []


_held = _Held()


class Lock:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.kind: LockKind | None = None

    def __enter__(self) -> Self:
        _held.kinds += [self.kind] if self.kind else []
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.descriptor)
        if self.kind:
            _held.kinds.remove(self.kind)


class Locks:
    """The locks of one root, each named by its kind and by what it guards."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def take(self, kind: LockKind, name: str) -> Lock | None:
        if lock := take(self._path(kind, name)):
            lock.kind = kind
        return lock

    def wait_for(self, kind: LockKind, *names: str, stop: threading.Event | None = None) -> Lock:
        """Gives the first of these that is free. With no name, the root has only one."""
        assert kind >= max(_held.kinds, default=kind), f"{kind.name} comes before {_held.kinds}"
        lock = wait_for([self._path(kind, name) for name in names or ("",)], stop)
        lock.kind = kind
        return lock

    def is_held(self, kind: LockKind, name: str) -> bool:
        return is_held(self._path(kind, name))

    def is_any_held(self, kind: LockKind) -> bool:
        return any(map(is_held, (self._folder / _folder_of(kind)).glob("*")))

    def _path(self, kind: LockKind, name: str) -> Path:
        own = f"{_folder_of(kind)}/{name.replace('/', '+')}"
        return self._folder / (own if name else f"root/{kind.name.lower()}")


def _folder_of(kind: LockKind) -> str:
    """A job that outlives an upgrade still holds its locks under these names."""
    return kind.name.lower() + "s" * (kind in (LockKind.NODE, LockKind.SLOT, LockKind.JOB))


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

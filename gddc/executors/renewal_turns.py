"""Lets one call at a time renew a login that is about to expire.

A turn is a lock for the whole machine. With a program that locks its folder while it renews, a turn
also holds that lock in the owner's folder, and a call without the turn finds it held in its own.
"""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from gddc.executors import logins
from gddc.executors.logins import Loan
from gddc.host import locks
from gddc.host.files import read_if_there, write_atomically

_FIRST_SECONDS = _STALE_SECONDS = 60
_LATER_SECONDS = 1.5
_OWNERS_SECONDS = 1


def wait_for_first(loan: Loan, job: Path, stop: threading.Event) -> locks.Lock | None:
    """Waits until the login needs no renewal, or until this call may make it."""
    while loan.is_due:
        turn = locks.wait_for([loan.lock("turn")], stop)
        if loan.is_due and _lock_out_the_owner(loan, job):
            return turn
        os.close(turn.descriptor)
        stop.wait(0.05)
    return None


def let_the_owner_in(job: Path) -> None:
    if held := read_if_there(job / "turn"):
        with suppress(FileNotFoundError):
            (job / "turn").unlink()
            os.rmdir(held)


def _lock_out_the_owner(loan: Loan, job: Path) -> bool:
    if loan.program_lock:
        if not _try_lock(loan.program_lock):
            return False
        write_atomically(job / "turn", os.fsencode(loan.program_lock))
    return True


def _try_lock(lock: str) -> bool:
    """Tries to lock as the program does: whoever makes the folder has it, and keeps touching it."""
    try:
        os.mkdir(lock)
    except OSError:
        with suppress(OSError):
            if os.stat(lock).st_mtime < time.time() - _STALE_SECONDS:
                os.rmdir(lock)
        return False
    return True


class Turns:
    """Takes and gives up the turns at renewing of one running call."""

    def __init__(self, loan: Loan, job: Path, first: int | None) -> None:
        """`first` is the descriptor of the turn that the call started with, if it had one."""
        self._loan, self._job, self._turn = loan, job, first
        self.is_first, self._ends = first is not None, time.monotonic() + _FIRST_SECONDS
        self._is_unused = self._is_blocked = False
        name = os.path.basename(loan.program_lock)
        self._call_lock = str(Path(loan.copy).with_name(name)) if name else ""

    def go_on(self, has_answered: bool) -> None:
        """Takes or ends a turn as needed. `has_answered`: the model spoke in the first turn."""
        is_due = self._loan.is_due
        logins.exchange(self._job)
        if self.is_first and has_answered and self._loan.is_due:
            self._is_unused = True  # it logs in some other way
        if not is_due or self._is_unused:
            self.end()
        elif self._turn is not None:
            if time.monotonic() > self._ends and (not self._call_lock or self._block()):
                logins.exchange(self._job)
                let_the_owner_in(self._job)
                time.sleep(_OWNERS_SECONDS)
                self._give_up_turn()
        elif self._call_lock and self._block() and (turn := locks.take(self._loan.lock("turn"))):
            self._turn, self._ends = turn.descriptor, time.monotonic() + _LATER_SECONDS
            if _lock_out_the_owner(self._loan, self._job):
                logins.exchange(self._job)
                self._unblock()
            else:
                self._give_up_turn()
        for held in (read_if_there(self._job / "turn"), self._is_blocked and self._call_lock):
            with suppress(OSError):
                os.utime(held or "", follow_symlinks=False)

    def end(self) -> None:
        let_the_owner_in(self._job)
        self._give_up_turn()
        self._unblock()

    def _block(self) -> bool:
        """Keeps the call from renewing, by taking its own lock. False if it is renewing now."""
        if not (self._is_blocked or os.path.islink(os.path.dirname(self._call_lock))):
            self._is_blocked = _try_lock(self._call_lock)
        return self._is_blocked

    def _unblock(self) -> None:
        if self._is_blocked:
            self._is_blocked = False
            with suppress(OSError):
                os.rmdir(self._call_lock)

    def _give_up_turn(self) -> None:
        if self._turn is not None:
            os.close(self._turn)
        self._turn, self.is_first = None, False

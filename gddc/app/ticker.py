"""Ticks on a schedule. Each tick is a process, so a long or failed one holds up no other."""

import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

_POLL_SECONDS = 0.1
_LONGEST_OUTPUT = 4_000


class Ticker:
    def __init__(self, root: Path, options: Sequence[str], seconds: float, *, quiet: bool) -> None:
        """If it is `quiet`, what a tick prints is kept and not shown."""
        self._argv = [sys.executable, "-P", "-m", "gddc", "-C", str(root), "heartbeat", *options]
        self._seconds, self._quiet = seconds, quiet
        self._ticks: dict[subprocess.Popen[bytes], IO[bytes] | None] = {}
        self.stop, self.wanted = threading.Event(), threading.Event()
        """`wanted` asks for a tick as soon as none is running."""
        self.last_output = ""

    @property
    def error(self) -> str:
        """Why the last tick could not go on, if it could not."""
        found = re.search(r"^error\b.*", self.last_output, re.MULTILINE | re.DOTALL)
        return found[0] if found else ""

    def run(self) -> None:
        """Ticks until it is told to stop, and then ends the ticks that run."""
        due = time.monotonic()
        while not self.stop.is_set():
            self._collect()
            if time.monotonic() >= due or (self.wanted.is_set() and not self._ticks):
                due = time.monotonic() + self._seconds
                self._start()
            self.stop.wait(min(_POLL_SECONDS, self._seconds))
        for tick in self._ticks:
            tick.terminate()
        for tick in self._ticks:
            tick.wait()
        self._collect()

    def _start(self) -> None:
        if not self._ticks:
            self.wanted.clear()
        if len(self._ticks) < 2:  # one that builds, and one that looks and tells
            out = tempfile.TemporaryFile() if self._quiet else None  # noqa: SIM115
            tick = subprocess.Popen(self._argv, stdout=out, stderr=out, start_new_session=True)
            self._ticks[tick] = out

    def _collect(self) -> None:
        for tick in [each for each in self._ticks if each.poll() is not None]:
            if output := self._ticks.pop(tick):
                with output:
                    output.seek(0)
                    self.last_output = output.read()[-_LONGEST_OUTPUT:].decode(errors="replace")

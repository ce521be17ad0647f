"""Resolves names through one `git cat-file` that stays open, since a run asks at every step.

It reads a ref anew each time, finds objects that were written after it started, and ends when this
process does.
"""

import os
import subprocess
import threading
from contextlib import suppress

from gddc.host.git import Git

_COMMAND = ("-c", "core.warnAmbiguousRefs=false", "cat-file", "--batch-check")


class Lookup:
    def __init__(self, git: Git) -> None:
        self._git, self._turn = git, threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def oid(self, name: str) -> str | None:
        return self._ask(name)[0]

    def kind(self, name: str) -> str | None:
        return self._ask(name)[1]

    def close(self) -> None:
        if self._process:
            self._process.communicate()
        self._process = None

    def _ask(self, name: str) -> tuple[str | None, str | None]:
        question = os.fsencode(f"{name}\n")
        with self._turn:
            self._process = self._process or self._git.start(*_COMMAND)
            assert self._process.stdin and self._process.stdout
            with suppress(BrokenPipeError):
                os.write(self._process.stdin.fileno(), question)
            if not (line := self._process.stdout.readline()):
                self.close()
                line = self._git.raw(*_COMMAND[2:], stdin=question)  # which says why it died
        words = os.fsdecode(line).split()
        return (words[0], words[1]) if words[-1].isdigit() else (None, None)

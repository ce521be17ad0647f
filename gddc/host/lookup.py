"""Resolves names and reads objects through one `git cat-file` that stays open.

A run asks at every step. It reads a ref anew each time, finds objects that were written after it
started, and ends when this process does.
"""

import os
import subprocess
import threading
from contextlib import suppress
from io import BytesIO
from typing import IO, NamedTuple

from gddc.host.git import Git, GitError

_COMMAND = ("-c", "core.warnAmbiguousRefs=false", "cat-file", "--batch-command")


class Found(NamedTuple):
    oid: str
    kind: str
    size: int
    content: bytes = b""


class Lookup:
    def __init__(self, git: Git) -> None:
        self._git, self._turn = git, threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def oid(self, name: str) -> str | None:
        return found.oid if (found := self._ask("info", name)) else None

    def kind(self, name: str) -> str | None:
        return found.kind if (found := self._ask("info", name)) else None

    def size(self, oid: str) -> int:
        return self._require("info", oid).size

    def content(self, oid: str) -> bytes:
        return self._require("contents", oid).content

    def close(self) -> None:
        if self._process:
            self._process.communicate()
        self._process = None

    def _require(self, what: str, oid: str) -> Found:
        if (found := self._ask(what, oid)) is None:
            raise GitError("cat-file", f"the repo has no object {oid}")
        return found

    def _ask(self, what: str, name: str) -> Found | None:
        question = os.fsencode(f"{what} {name}\n")
        with self._turn:
            self._process = self._process or self._git.start(*_COMMAND)
            assert self._process.stdin and self._process.stdout
            with suppress(BrokenPipeError):
                os.write(self._process.stdin.fileno(), question)
            answer: IO[bytes] = self._process.stdout
            if not (line := answer.readline()):
                self.close()
                answer = BytesIO(self._git.raw(*_COMMAND[2:], stdin=question))  # it says why
                line = answer.readline()
            words = os.fsdecode(line).split()
            if not words[-1].isdigit():
                return None
            size = int(words[-1])
            content = answer.read(size + 1)[:size] if what == "contents" else b""
        return Found(words[0], words[1], size, content)

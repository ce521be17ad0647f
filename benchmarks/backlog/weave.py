"""A file's whole history as one list of lines, which gives its text after any set of steps.

Steps are numbered from 1. Step 0 is the start, which every set includes.
"""

import io
from collections.abc import Iterable, Set
from dataclasses import dataclass

from benchmarks.backlog.git import Repo


@dataclass(frozen=True)
class Line:
    text: bytes
    added: int
    removed: int | None = None

    def is_in(self, steps: Set[int]) -> bool:
        return self.added in steps and self.removed not in steps


@dataclass(frozen=True)
class Weave:
    lines: tuple[Line, ...]
    modes: tuple[tuple[int, str | None], ...]
    """Each step that made or deleted the file, or changed its mode, and the mode that it left."""
    steps: tuple[int, ...]
    """The steps that change the file."""

    def after(self, steps: Set[int]) -> list[bytes]:
        return [line.text for line in self.lines if line.is_in(steps)]

    def mode_after(self, steps: Set[int]) -> str | None:
        return next(mode for step, mode in reversed(self.modes) if step in steps)


def split(content: bytes) -> list[bytes]:
    """A file's lines, as git counts them. A binary file is one line."""
    return [content] if b"\0" in content else io.BytesIO(content).readlines()


def join(lines: Iterable[bytes]) -> bytes:
    """Only the last line may lack its line end."""
    *others, last = list(lines) or [b""]
    return b"".join(line.removesuffix(b"\n") + b"\n" for line in others) + last


def write(repo: Repo, files: dict[str, tuple[str | None, list[bytes]]]) -> None:
    """Gives each path its mode and lines. Deletions go first, since a file may replace a folder."""
    for path, (mode, lines) in sorted(files.items(), key=lambda item: item[1][0] is not None):
        repo.put(path, mode, join(lines))

"""Diffs as people read them. No attribute steers them, and a large file counts as binary."""

import os
import re
import textwrap
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gddc.host import trees
from gddc.host.repo import Repo
from gddc.model.base import Frozen
from gddc.model.sources import Entry
from gddc.model.text import printable

_PLAIN = ("--no-ext-diff", "--no-textconv")
_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class ChangedFile(Frozen):
    path: str
    old_path: str
    """It differs from `path` if the file was renamed."""
    old: Entry | None
    new: Entry | None
    added: int
    removed: int
    is_text: bool


class Summary(Frozen, gc=True):
    files: tuple[ChangedFile, ...]
    stat: str

    @property
    def unseen(self) -> list[str]:
        """The files that it adds or changes, and does not show as text."""
        return [printable(file.path) for file in self.files if file.new and not file.is_text]


class Edit(NamedTuple):
    """Some lines of the old file, and those in their place. They count from 0."""

    old: range
    new: range


def patch(repo: Repo, old: str, new: str, under: Sequence[str] = ()) -> bytes:
    return repo.differ.raw("diff-tree", "-r", "-M", "-p", *_PLAIN, old, new, "--", *under)


@lru_cache(maxsize=16)
def summary(repo: Repo, old: str, new: str) -> Summary:
    """Each changed file. Give ids, since the answer is cached."""
    shapes = ("--raw", "--numstat", "--stat=88", "--stat-count=40", "--ignore-submodules=none")
    output = repo.differ.raw("diff-tree", "-r", "-M", "-z", *shapes, *_PLAIN, old, new, "--")
    *records, stat = os.fsdecode(output).split("\0")
    fields, listed = iter(records), []
    while (line := next(fields, "")).startswith(":"):
        old_mode, new_mode, old_oid, new_oid, status = line[1:].split()
        old_path = next(fields)
        before = None if status == "A" else Entry(old_mode, old_oid)
        after = None if status == "D" else Entry(new_mode, new_oid)
        listed.append((next(fields) if status[0] == "R" else old_path, old_path, before, after))
    files = []
    for sides in listed:
        added, removed, name = line.split("\t", 2)
        for _ in range(1 if name else 3):  # a rename has its two names in fields of their own
            line = next(fields, "")
        counts = (0, 0, False) if added == "-" else (int(added), int(removed), True)
        files.append(ChangedFile(*sides, *counts))
    return Summary(tuple(files), textwrap.dedent(stat))


def edits_of(repo: Repo, file: ChangedFile) -> list[Edit]:
    sides = [side for side in (file.old, file.new) if trees.size(repo, side) and side]
    if len(sides) < 2:
        old, new = (range(len(lines_of(trees.read(repo, side)))) for side in (file.old, file.new))
        return [Edit(old, new)] if old or new else []
    options = ("--text", "--unified=0", "--inter-hunk-context=0", "--no-color", *_PLAIN)
    found = _HUNK.findall(repo.differ.raw("diff", *options, *(side.oid for side in sides), "--"))
    return [Edit(_lines(*numbers[:2]), _lines(*numbers[2:])) for numbers in found]


def lines_of(data: bytes) -> list[bytes]:
    """As git counts them: only a line feed ends one."""
    return data.removesuffix(b"\n").split(b"\n") if data else []


def _lines(first: bytes, count: bytes) -> range:
    length = int(count or 1)
    start = int(first) - bool(length)  # an empty range is named by the line before it
    return range(start, start + length)

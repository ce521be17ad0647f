"""Makes the weave of each file that a run of trees changes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from benchmarks.backlog.git import Change, Repo
from benchmarks.backlog.weave import Line, Weave, split

_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_DIFF = ("diff", "--unified=0", "--inter-hunk-context=0", "--histogram", "--indent-heuristic")
_PLAIN = ("--text", "--no-color", "--no-ext-diff", "--no-textconv")


def weaves_of(repo: Repo, trees: Sequence[str]) -> dict[str, Weave]:
    weaves: dict[str, Weave] = {}
    for step, (old, new) in enumerate(pairwise(trees), 1):
        for change in repo.changes(old, new):
            weave = weaves.get(change.path) or _first(repo, change)
            weaves[change.path] = _extended(repo, weave, step, change)
    return weaves


def _first(repo: Repo, change: Change) -> Weave:
    lines = tuple(Line(text, 0) for text in split(repo.read(change.old)))
    return Weave(lines, ((0, change.old.mode if change.old else None),), ())


def _extended(repo: Repo, weave: Weave, step: int, change: Change) -> Weave:
    lines = list(weave.lines)
    live = [place for place, line in enumerate(lines) if line.removed is None]
    for gone, texts in reversed(list(_hunks(repo, change))):
        for number in gone:
            lines[live[number]] = replace(lines[live[number]], removed=step)
        place = live[gone.stop - 1] + 1 if gone.stop else 0
        lines[place:place] = [Line(text, step) for text in texts]
    mode = change.new.mode if change.new else None
    modes = weave.modes if mode == weave.modes[-1][1] else (*weave.modes, (step, mode))
    return Weave(tuple(lines), modes, (*weave.steps, step))


def _hunks(repo: Repo, change: Change) -> Iterator[tuple[range, list[bytes]]]:
    """Each run of old lines, with the lines that take its place."""
    old, new = repo.read(change.old), repo.read(change.new)
    lines = split(new)
    if old == new:
        return
    if not (change.old and change.new) or b"\0" in old + new:
        yield range(len(split(old))), lines
        return
    for hunk in _HUNK.finditer(repo.raw(*_DIFF, *_PLAIN, change.old.oid, change.new.oid)):
        added = _span(hunk[3], hunk[4])
        yield _span(hunk[1], hunk[2]), lines[added.start : added.stop]


def _span(first: bytes, count: bytes | None) -> range:
    """A hunk counts from 1, and an empty side names the line before it."""
    length = int(count or 1)
    start = int(first) - bool(length)
    return range(start, start + length)

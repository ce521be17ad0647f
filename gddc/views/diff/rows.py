"""One file's diff as rows: its changed lines, some around them, and gaps for the rest."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Literal, NamedTuple

from gddc.host import diffs, trees
from gddc.host.repo import Repo
from gddc.host.secrets import Secrets
from gddc.model.text import printable
from gddc.views.diff.colours import Piece, coloured
from gddc.views.diff.words import with_changes_marked

_CONTEXT, _EXPANSION = 3, 20


class Row(NamedTuple):
    """Lines count from 0. A gap stands for some unchanged `lines`, from these on."""

    kind: Literal["same", "removed", "added", "gap"]
    old: int
    new: int
    lines: int = 0
    pieces: Sequence[Piece] = ()


class FileRows:
    def __init__(self, repo: Repo, file: diffs.ChangedFile, secrets: Secrets) -> None:
        self._repo, self._file = repo, file
        old, new = (secrets.masked(trees.read(repo, side)) for side in (file.old, file.new))
        ends = {b"\r\n" in data for data in (old, new) if data}
        if len(ends) == 1:  # or else a change of line ends would not show
            old, new = (data.replace(b"\r\n", b"\n") for data in (old, new))
        self._old, self._new = (_shown(data) for data in (old, new))
        self._length = len(diffs.lines_of(new))

    def between(self, start: int, end: int) -> tuple[list[Row], int]:
        """These of its rows, and how many follow."""
        rows = list(self._rows())
        return [self._filled(*each) for each in rows[start:end]], max(len(rows) - end, 0)

    def context(self, old: int, new: int, count: int) -> list[Row]:
        """The rows for a gap that is opened. Of a long one, the ends that touch a change."""
        count = min(count, self._length - new)
        return [self._filled(row, None) for row in self._unchanged(old, new, count, _EXPANSION)]

    def _rows(self) -> Iterator[tuple[Row, int | None]]:
        """Each with the line of the other side that it replaces, or is replaced by."""
        old = new = 0
        for edit in diffs.edits_of(self._repo, self._file):
            count = edit.new.start - new
            yield from ((row, None) for row in self._unchanged(old, new, count, _CONTEXT))
            for at, other in zip(edit.old, chain(edit.new, repeat(None)), strict=False):
                yield Row("removed", at, -1), other
            for at, other in zip(edit.new, chain(edit.old, repeat(None)), strict=False):
                yield Row("added", -1, at), other
            old, new = edit.old.stop, edit.new.stop
        yield from ((row, None) for row in self._unchanged(old, new, self._length - new, _CONTEXT))

    def _unchanged(self, old: int, new: int, count: int, margin: int) -> Iterator[Row]:
        top, bottom = margin * bool(old or new), margin * (new + count < self._length)
        if count <= top + bottom + _CONTEXT or top + bottom == 0 < margin - _CONTEXT:
            top, bottom = count, 0
        yield from (Row("same", old + at, new + at) for at in range(top))
        if hidden := max(count - top - bottom, 0):
            yield Row("gap", old + top, new + top, hidden)
        yield from (Row("same", old + at, new + at) for at in range(count - bottom, count))

    def _filled(self, row: Row, other: int | None) -> Row:
        if row.kind == "gap":
            return row
        path, is_old = self._file.path, row.kind == "removed"
        own, theirs = (self._old, self._new) if is_old else (self._new, self._old)
        pieces = coloured(path, own)[row.old if is_old else row.new]
        if other is not None:
            pieces = with_changes_marked(pieces, coloured(path, theirs)[other])
        return row._replace(pieces=pieces)


def _shown(data: bytes) -> str:
    """Nothing in it is dropped: what a page would obey or hide is spelled out."""
    text = data.decode(errors="backslashreplace")
    return printable(text.replace("\r", "\\r").replace("\x1b", "\\x1b"))

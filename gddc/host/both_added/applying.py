"""Applies a node's work to a tree: git's merge, and then the files to which both sides added."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from gddc.host import trees
from gddc.host.both_added import hunks
from gddc.host.repo import Repo
from gddc.host.temp import temp_parent
from gddc.model.base import Frozen

Withdrawn = Callable[[], Iterable[tuple[str, str]]]
"""Gives the changes that have been reverted or blocked, each from a commit to a commit."""

_ANY_BYTES = ("utf-8", "surrogateescape")


class Applied(Frozen):
    tree: str
    conflicts: tuple[str, ...] = ()
    both_added: tuple[str, ...] = ()


def apply_work(
    repo: Repo, old: str, new: str, *, onto: str, withdrawn: Withdrawn = list
) -> Applied:
    """The tree `onto` with the change from `old` to `new`, whose insertions come second."""
    tree, conflicts = trees.apply(repo, old, new, onto=onto)
    kept = []
    for path in conflicts:
        sides = [trees.entry(repo, each, path) for each in (onto, old, new, tree)]
        if all(side and side.mode.startswith("100") for side in sides) and (marked := sides.pop()):
            gone = cache(partial(_lines_added, repo, withdrawn, path))
            if (text := _merged(repo, path, sides, gone)) is not None:
                merged = replace(trees.store(repo, text), mode=marked.mode)
                tree = trees.with_entry(repo, tree, path, merged)
                kept.append(path)
    return Applied(tree, tuple(path for path in conflicts if path not in kept), tuple(kept))


def _merged(
    repo: Repo, path: str, sides: list[trees.Entry | None], gone: Callable[[], Counter[str]]
) -> bytes | None:
    texts = [trees.read(repo, side) for side in sides]
    with tempfile.TemporaryDirectory(dir=temp_parent()) as folder:
        files = [Path(folder, name) for name in ("earlier", "base", "later")]
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(_ended(text))
        options = ("-p", "--diff3", f"--marker-size={hunks.MARKER_SIZE}")
        done = repo.impartial.attempt("merge-file", *options, *map(str, files))
    if not 0 <= done.returncode < 128:  # a binary file
        return None
    if (whole := hunks.resolved(path, done.stdout.decode(*_ANY_BYTES), gone)) is None:
        return None
    data, is_unended = whole.encode(*_ANY_BYTES), all(text != _ended(text) for text in texts[::2])
    return data.removesuffix(b"\n").removesuffix(b"\r") if is_unended else data


def _ended(text: bytes) -> bytes:
    """Whoever adds to a file with no final newline also changes its last line."""
    newline = b"\r\n" if b"\r\n" in text else b"\n"
    return text + newline if text and not text.endswith(b"\n") else text


def _lines_added(repo: Repo, withdrawn: Withdrawn, path: str) -> Counter[str]:
    added: Counter[str] = Counter()
    for change in withdrawn():
        ended = (_ended(trees.read_path(repo, each, path)) for each in change)
        before, after = (Counter(hunks.lines_of(text.decode(*_ANY_BYTES))) for text in ended)
        added += after - before
    return added

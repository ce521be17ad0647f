"""Reads, compares and combines git trees, with no checkout."""

import tempfile
from collections.abc import Sequence
from functools import lru_cache

from gddc.host.git import Git, GitError, join_fields, split_fields
from gddc.host.repo import Repo
from gddc.host.temp import temp_parent
from gddc.model.base import Frozen
from gddc.model.sources import Entry as Entry

FILE, FOLDER, SYMLINK, SUBMODULE = "100644", "040000", "120000", "160000"
_WHOLE_INDEX = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")


class Change(Frozen):
    """One path's change. A renamed file is two, so that both of its names are judged."""

    path: str
    old: Entry | None
    new: Entry | None


def changes(repo: Repo, old: str, new: str, *under: str) -> list[Change]:
    return list(_changes(repo, repo.tree_of(old), repo.tree_of(new), under))


@lru_cache(maxsize=64)  # several gates ask about the same work
def _changes(repo: Repo, old: str, new: str, under: tuple[str, ...]) -> list[Change]:
    fields = repo.git.fields(
        "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new, "--", *under
    )
    found = []
    for line, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_oid, new_oid, status = line.lstrip(":").split()
        before = None if status == "A" else Entry(old_mode, old_oid)
        found.append(Change(path, before, None if status == "D" else Entry(new_mode, new_oid)))
    return found


def listing(repo: Repo, tree: str, *paths: str, recursive: bool = False) -> dict[str, Entry]:
    found = {}
    for line in repo.git.fields("ls-tree", "-z", *["-r"] * recursive, tree, "--", *paths):
        details, _, path = line.partition("\t")
        mode, _, oid = details.split()
        found[path] = Entry(mode, oid)
    return found


def entry(repo: Repo, tree: str, path: str) -> Entry | None:
    return listing(repo, tree, path).get(path)


def read(repo: Repo, found: Entry | None) -> bytes:
    return repo.content_of(found.oid) if found and _is_blob(found) else b""


def size(repo: Repo, found: Entry | None) -> int:
    return repo.size_of(found.oid) if found and _is_blob(found) else 0


def _is_blob(found: Entry) -> bool:
    return found.mode not in (FOLDER, SUBMODULE)


def read_path(repo: Repo, tree: str, path: str) -> bytes:
    return read(repo, entry(repo, tree, path))


def store(repo: Repo, data: bytes) -> Entry:
    return Entry(FILE, repo.git.text("hash-object", "-w", "--stdin", stdin=data))


def with_entry(repo: Repo, tree: str | None, path: str, new: Entry | None) -> str:
    """The tree with one path set, or removed if `new` is None."""
    entries = listing(repo, tree) if tree else {}
    name, _, rest = path.partition("/")
    old = entries.pop(name, None)
    if rest:
        inner = old.oid if old and old.mode == FOLDER else None
        if inner or new:
            changed = with_entry(repo, inner, rest, new)
            new = Entry(FOLDER, changed) if new or listing(repo, changed) else None
        else:
            new = old
    if new:
        entries[name] = new
    kinds = {FOLDER: "tree", SUBMODULE: "commit"}
    lines = [f"{e.mode} {kinds.get(e.mode, 'blob')} {e.oid}\t{key}" for key, e in entries.items()]
    return repo.git.text("mktree", "-z", "--missing", stdin=join_fields(lines))


def with_changes(repo: Repo, tree: str, wanted: Sequence[Change]) -> str:
    """The tree with the new side of each of these."""
    if not wanted:
        return repo.tree_of(tree)
    lines = [
        f"{each.new.mode} {each.new.oid}\t{each.path}"
        if each.new
        else f"0 {'0' * len(tree)}\t{each.path}"
        for each in wanted
    ]
    with tempfile.TemporaryDirectory(dir=temp_parent()) as folder:
        git = Git(repo.top, *_WHOLE_INDEX, env={"GIT_INDEX_FILE": f"{folder}/index"})
        git.raw("read-tree", tree)
        git.raw("update-index", "-z", "--index-info", stdin=join_fields(lines))
        return git.text("write-tree")


def without(repo: Repo, tree: str, path: str) -> str:
    """The tree without that path. An empty path takes nothing out."""
    return with_entry(repo, tree, path, None) if path else repo.tree_of(tree)


def with_entry_of(repo: Repo, tree: str, path: str, like: str) -> str:
    """The tree with `path` as `like` has it."""
    return with_entry(repo, tree, path, entry(repo, like, path))


def apply(repo: Repo, old: str, new: str, *, onto: str) -> tuple[str, list[str]]:
    """The tree `onto` with the change from `old` to `new`, and the files that conflict.

    The base is given, never searched for, so that work which main has reverted comes back.
    """
    base, theirs, ours = map(repo.tree_of, (old, new, onto))
    if base in (ours, theirs):
        return (theirs if base == ours else ours), []
    root = repo.scaffold(base)
    sides = repo.scaffold(ours, root), repo.scaffold(theirs, root)
    done = repo.impartial.attempt(
        "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides
    )
    if done.returncode > 1 or not done.stdout:
        raise GitError("merge-tree", done.stderr.decode(errors="replace"))
    tree, *conflicts = split_fields(done.stdout)
    return tree, sorted(set(filter(None, conflicts))) or ["(a renamed folder)"] * done.returncode

"""A folder that holds one tree of the work repo, for an agent or a check to run in.

gddc reads and writes it through the real repo, with an index of its own. The `.git` inside it is
a stand-in that gddc never consults and writes anew, so nothing that is done to it has an effect.
"""

import os
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gddc.host import stand_in, trees
from gddc.host.files import read_if_there, remove, write_atomically
from gddc.host.git import Git, join_fields
from gddc.host.repo import Repo
from gddc.model.base import Frozen
from gddc.model.errors import GddcError
from gddc.model.text import one_line

_PLAIN_INDEX = ("sparseCheckout", "splitIndex", "untrackedCache", "ignoreStat", "bare", "safecrlf")
_OURS = ".gddc"


class Mark(Frozen):
    """What gddc last put in the folder, or took from it."""

    tree: str
    hidden: str
    prepared: str = ""
    """The digest of the `[worktree]` settings that have been carried out."""
    supplied: tuple[str, ...] = ()
    """What those settings put there. It is never committed."""


class Snapshot(Frozen):
    tree: str
    faults: tuple[str, ...]


def claim(folder: Path) -> None:
    """Makes the folder of worktrees. gddc deletes in it, so it must hold nothing else."""
    others = set(os.listdir(folder)) if folder.is_dir() else set()
    if others and not (folder / _OURS).is_dir():
        raise GddcError(
            f"{folder} has files that gddc did not put there. "
            "Move them, or name another folder in [parallel] folder."
        )
    (folder / _OURS).mkdir(parents=True, exist_ok=True)
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"*\n")


class Checkout:
    def __init__(self, repo: Repo, folder: Path, name: str, hidden: str) -> None:
        """`hidden` is a path to leave out, or empty."""
        self.path = folder / name
        self._repo, self._hidden = repo, hidden
        self._state = folder / _OURS / name

    @property
    def _index(self) -> Path:
        return self._state / "index"

    @property
    def _git(self) -> Git:
        plain = [word for name in _PLAIN_INDEX for word in ("-c", f"core.{name}=false")]
        places = (f"--git-dir={self._repo.git_dir}", f"--work-tree={self.path}")
        return Git(self.path, *plain, *places, env={"GIT_INDEX_FILE": str(self._index)})

    @property
    def mark(self) -> Mark | None:
        data = read_if_there(self._state / "mark")
        is_whole = data and self.path.is_dir() and self._index.exists()
        return msgspec.json.decode(data, type=Mark) if data and is_whole else None

    def set_mark(self, mark: Mark) -> None:
        write_atomically(self._state / "mark", msgspec.json.encode(mark))

    def holds(self, tree: str) -> bool:
        mark = self.mark
        return mark is not None and (mark.tree, mark.hidden) == (tree, self._hidden)

    def reset(self, tree: str) -> None:
        """Makes the folder exactly this tree."""
        if (mark := self.mark) is None or mark.hidden != self._hidden:
            self.delete()
        is_new = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        self._state.mkdir(parents=True, exist_ok=True)
        (self._state / "mark").unlink(missing_ok=True)
        self.restore(tree)
        if not is_new:
            self._git.raw("clean", "-ffdxq")
        self.set_mark(Mark(tree, self._hidden))

    def restore(self, tree: str) -> None:
        """Puts the tracked files back as the tree has them."""
        (self._state / "index.lock").unlink(missing_ok=True)
        self._git.raw("read-tree", "--reset", "-u", self.visible(tree))
        if (self.path / ".gitmodules").exists():
            for path, found in trees.listing(
                self._repo, self.visible(tree), recursive=True
            ).items():
                if found.mode == trees.SUBMODULE and (self._repo.top / path / ".git").exists():
                    self._fill_submodule(path, found.oid)

    def _fill_submodule(self, path: str, commit: str) -> None:
        """From the person's own copy. One that they have not checked out stays empty."""
        inner = Checkout(Repo(self._repo.top / path, must_be_top=True), self.path, path, "")
        inner._state = self._state / "modules" / path
        if inner._repo.commit_of(commit) is None:
            raise GddcError(
                f"the submodule {one_line(path)} lacks the commit {commit[:10]}. "
                f"Run `git submodule update --recursive` in {self._repo.top}."
            )
        if inner.path.resolve() != self.path.resolve() / path:
            raise GddcError(f"a link stands in for the submodule {inner.path}. Delete it.")
        inner.reset(commit)

    def visible(self, tree: str) -> str:
        return trees.without(self._repo, tree, self._hidden)

    def link(self, commit: str, main: str, base: str, blobs: Sequence[str] = ()) -> None:
        """Writes the stand-in, with HEAD at `commit` and the main branch at `base`."""
        remove(self.path / ".git")
        if self._hidden:
            base = self._repo.commit(self.visible(base), [], main)
            commit = self._repo.commit(self.visible(commit), [base], "The work so far")
        sealed = [commit, *blobs] if self._hidden else None
        stand_in.write(self._repo, self.path / ".git", commit, {f"refs/heads/{main}": base}, sealed)
        shutil.copy2(self._index, self.path / ".git" / "index")

    def untracked(self) -> set[str]:
        return set(
            self._git.fields("ls-files", "-z", "--others", "--exclude-standard", "--directory")
        )

    def snapshot(self, mark: Mark) -> Snapshot:
        """The marked tree with what has been edited here.

        `git add` would run git inside a nested repo, with the settings that the agent left there.
        """
        git = self._git
        (self._state / "index.lock").unlink(missing_ok=True)
        edits = git.fields("diff-files", "-z", "--name-status", "--ignore-submodules=all")
        kept, gone, faults = list[str](), list[str](), list[str]()
        for status, path in zip(edits[::2], edits[1::2], strict=True):
            (kept if status != "D" and _is_committable(self.path / path) else gone).append(path)
        if gone:
            git.raw("update-index", "--force-remove", "-z", "--stdin", stdin=join_fields(gone))
        supplied = tuple(f"{path.rstrip('/')}/" for path in mark.supplied)
        for path in git.fields("ls-files", "-z", "--others", "--exclude-standard"):
            if f"{path}/".startswith(supplied):
                continue
            if path.endswith("/"):
                faults.append(f"{one_line(path)} is a git repo inside the repo: delete its .git")
            elif mark.hidden and f"{path}/".startswith(f"{mark.hidden}/"):
                faults.append(f"{one_line(path)} is among the hidden examples: delete it")
            elif not _is_utf8(path):
                faults.append(f"the name {one_line(path)} is not UTF-8: rename the file")
            else:
                kept.append(path)
        if kept:
            git.raw("update-index", "--add", "--replace", "-z", "--stdin", stdin=join_fields(kept))
        tree = git.text("write-tree")
        if mark.hidden:
            tree = trees.with_entry_of(self._repo, tree, mark.hidden, mark.tree)
        return Snapshot(tree, tuple(faults))

    def taken(self, tree: str) -> None:
        """Notes that the folder's edits are now in `tree`."""
        if mark := self.mark:
            self.set_mark(replace(mark, tree=tree))

    def delete(self) -> None:
        remove(self._state)
        remove(self.path)


def _is_committable(path: Path) -> bool:
    mode = path.lstat().st_mode
    return stat.S_ISREG(mode) or stat.S_ISLNK(mode)


def _is_utf8(name: str) -> bool:
    return os.fsencode(name).decode(errors="replace") == name

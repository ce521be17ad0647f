"""A folder that holds one tree of the work repo, for an agent or a check to run in.

gddc reads and writes it through the real repo, with an index of its own. The `.git` inside it is
a stand-in that gddc never consults and writes anew, so nothing that is done to it has an effect.
"""

import os
import re
import shutil
from collections.abc import Collection, Sequence
from functools import cache, cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gddc.host import file_system, filters, oddities, stand_in, trees, worktrees
from gddc.host.edits import Edits, files_under, fingerprint
from gddc.host.files import read_if_there, remove, write_atomically
from gddc.host.git import Git, GitError, join_fields
from gddc.host.repo import Repo
from gddc.model.base import Frozen
from gddc.model.errors import GddcError
from gddc.model.text import one_line

_PLAIN_INDEX = ("sparseCheckout", "splitIndex", "untrackedCache", "ignoreStat", "bare", "safecrlf")
_SEES_EVERY_EDIT = ("trustctime=true", "checkStat=default")
_LITTER = re.compile(r"(^|/)(\.|__pycache__/|node_modules/|venv/)|~$")
_MOST_IGNORED = 100
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")


class Mark(Frozen):
    """What gddc last put in the folder, or took from it."""

    tree: str
    hidden: str
    prepared: str = ""
    """The digest of the `[worktree]` settings that have been carried out."""
    supplied: tuple[str, ...] = ()
    """The git repos that those settings put there. Nothing in them is committed."""
    checks: tuple[str, ...] = ()
    """The keys of the checks that have passed here, and left their output."""
    owner: str = ""
    """Names the root that made it, since several may work on one repo."""


class Supply(Frozen):
    """A file that `[worktree]` put in the folder. It is left out for as long as it is unchanged."""

    fingerprint: str
    is_copy: bool = False
    """It is its owner's own file, and may hold a secret."""


class Snapshot(Frozen):
    tree: str
    faults: tuple[str, ...]
    ignored: tuple[str, ...] = ()
    """Some of the new files that the project would have, and its user's own ignore rules hide."""


class Checkout:
    def __init__(self, repo: Repo, folder: Path, name: str, hidden: str, owner: str = "") -> None:
        """The checkout `name` in `folder`. `hidden` is a path to leave out, or empty."""
        self.path, self.owner = folder / name, owner
        self._repo, self._hidden = repo, hidden
        self._ours = folder / worktrees.OURS
        self._state = self._ours / name

    @property
    def _index(self) -> Path:
        return self._state / "index"

    @property
    def _git(self) -> Git:
        flags = dict.fromkeys(_PLAIN_INDEX, False) | file_system.git_settings(self._ours)
        settings = (*(f"{name}={flag}" for name, flag in flags.items()), *_SEES_EVERY_EDIT)
        plain = [word for setting in settings for word in ("-c", f"core.{setting}")]
        places = (f"--git-dir={self._repo.git_dir}", f"--work-tree={self.path}")
        env = filters.run_at_home(self._repo, self._filters, but_lfs=True)
        return Git(self.path, *plain, *places, env=env | {"GIT_INDEX_FILE": str(self._index)})

    @cached_property
    def _filters(self) -> dict[str, str]:
        return filters.commands_of(self._repo)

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
        for name in ("mark", "supplies"):
            (self._state / name).unlink(missing_ok=True)
        self._read_tree(tree)
        if not is_new:
            self._git.raw("clean", "-ffdxq")
            self._renew_manifests()
        for path, commit in self._submodules(tree).items():
            if inner := self._sub_checkout(path, commit):
                inner.reset(commit)
            else:
                remove(self.path / path)
                (self.path / path).mkdir()
        self.set_mark(Mark(tree, self._hidden, owner=self.owner))

    def _renew_manifests(self) -> None:
        """Unless one of these is newer, uv skips a project's build, and what that generates."""
        tracked = self._git.fields("ls-files", "-z")
        if found := [path for path in tracked if path.rpartition("/")[2] in _MANIFESTS]:
            for path in found:
                os.utime(self.path / path, follow_symlinks=False)
            self._git.attempt("update-index", "-q", "--ignore-submodules", "--refresh")

    def restore(self, tree: str) -> None:
        """Puts the tracked files back as the tree has them."""
        self._read_tree(tree)
        for path, commit in self._submodules(tree).items():
            if inner := self._sub_checkout(path, commit):
                (inner.restore if inner.holds(commit) else inner.reset)(commit)

    def _read_tree(self, tree: str) -> None:
        (self._state / "index.lock").unlink(missing_ok=True)
        oddities.make_harmless(self.path)
        env = filters.run_at_home(self._repo, self._filters, but_lfs=False)
        self._git.raw("read-tree", "--reset", "-u", self.visible(tree), env=env)

    def _submodules(self, tree: str) -> dict[str, str]:
        if not self._repo.has(f"{tree}:.gitmodules"):
            return {}
        found = trees.listing(self._repo, self.visible(tree), recursive=True)
        return {path: each.oid for path, each in found.items() if each.mode == trees.SUBMODULE}

    def _sub_checkout(self, path: str, commit: str) -> Checkout | None:
        """A submodule's checkout, filled from the person's own copy. None if they have none."""
        if (self.path / path).resolve() != self.path.resolve() / path:
            raise GddcError(f"a link stands in for the submodule {self.path / path}. Delete it.")
        if not (self._repo.top / path / ".git").exists():
            return None
        inner = Checkout(_submodule_at(self._repo.top / path), self.path, path, "")
        inner._ours, inner._state = self._ours, self._state / "modules" / path
        if inner._repo.commit_of(commit) is None:
            raise GddcError(
                f"the submodule {one_line(path)} lacks the commit {commit[:10]}. "
                f"Run `git submodule update --recursive` in {self._repo.top}."
            )
        return inner

    def visible(self, tree: str) -> str:
        return trees.without(self._repo, tree, self._hidden)

    def link(self, commit: str, main: Sequence[str], base: str, blobs: Sequence[str] = ()) -> None:
        """Writes the throwaway `.git`, with HEAD at `commit` and each ref in `main` at `base`."""
        remove(self.path / ".git")
        if self._hidden:
            base = self._repo.commit(self.visible(base), [], "The base of the work")
            commit = self._repo.commit(self.visible(commit), [base], "The work so far")
        sealed = [commit, *blobs] if self._hidden else None
        stand_in.write(self._repo, self.path / ".git", commit, dict.fromkeys(main, base), sealed)
        shutil.copy2(self._index, self.path / ".git" / "index")

    def loose(self, tree: str) -> set[str]:
        """The paths that are here and in no commit. A repo inside the repo ends in a slash."""
        edits = Edits(self._git, self.path)
        found = {*edits.new(), *edits.faults}
        for path, commit in self._submodules(tree).items():
            found = found - {f"{path}/"} | set(self._edits_in(path, commit))
        return found

    def note_supplies(self, made: Collection[str], copied: Collection[str]) -> None:
        supplies = self._supplies()
        supplies |= {name: Supply(fingerprint(self.path / name)) for name in made}
        for name in (file for each in copied for file in files_under(self.path, each)):
            supplies[name] = Supply(fingerprint(self.path / name), is_copy=True)
        names = {os.fsencode(name): supply for name, supply in supplies.items()}
        write_atomically(self._state / "supplies", msgspec.msgpack.encode(names))

    def _supplies(self) -> dict[str, Supply]:
        data = read_if_there(self._state / "supplies")
        names = msgspec.msgpack.decode(data, type=dict[bytes, Supply]) if data else {}
        return {os.fsdecode(name): supply for name, supply in names.items()}

    def snapshot(self, mark: Mark, named: Collection[str] | None = None) -> Snapshot:
        """Makes a tree of the marked one and the edits that have been made here.

        With `named`, those files are taken whatever the user ignores, and the others are listed.
        """
        (self._state / "index.lock").unlink(missing_ok=True)
        try:
            return self._snapshot(mark, named)
        except GitError:  # `git gc` may have pruned what an earlier one staged
            self._git.raw("read-tree", self.visible(mark.tree))
            return self._snapshot(mark, named)

    def _snapshot(self, mark: Mark, named: Collection[str] | None) -> Snapshot:
        edits, supplies = Edits(self._git, self.path), self._supplies()
        faults, whole = edits.faults, tuple(f"{path.rstrip('/')}/" for path in mark.supplied)

        def is_supplied(path: str) -> bool:
            supply = supplies.get(path)
            is_as_it_was = supply and supply.fingerprint == fingerprint(self.path / path)
            return bool(is_as_it_was) or f"{path}/".startswith(whole)

        for path, commit in self._submodules(mark.tree).items():
            faults.pop(f"{path}/", None)
            why = f"is in the submodule {one_line(path)}, which no node can change: undo that"
            faults |= dict.fromkeys(self._edits_in(path, commit), why)
        if edits.gone:
            gone = join_fields(edits.gone)
            self._git.raw("update-index", "--force-remove", "-z", "--stdin", stdin=gone)
        kept, new = edits.changed, edits.new()
        ignored = set() if named is None else set(edits.unignored_by_the_project()) - set(new)
        new += ignored.intersection(named or ())
        ignored = {p for p in ignored.difference(new, supplies) if not _LITTER.search(p)}
        for path in (path for path in new if not is_supplied(path)):
            if path in supplies and supplies[path].is_copy:
                faults[path] = "is a copy from [worktree], and is never committed: delete it"
            elif mark.hidden and f"{path}/".startswith(f"{mark.hidden}/"):
                faults[path] = "is among the hidden examples: delete it"
            elif not _is_utf8(path):
                faults[path] = "has a name that is not UTF-8: rename the file"
            else:
                kept.append(path)
        edits.stage(kept)
        tree = self._git.text("write-tree")
        if mark.hidden:
            tree = trees.with_entry_of(self._repo, tree, mark.hidden, mark.tree)
        left = sorted(path for path in faults if not is_supplied(path))
        lines = tuple(f"{one_line(path)} {faults[path]}" for path in left)
        return Snapshot(tree, lines, tuple(map(one_line, sorted(ignored)[:_MOST_IGNORED])))

    def _edits_in(self, submodule: str, commit: str) -> list[str]:
        place = self.path / submodule
        if place.resolve() != self.path.resolve() / submodule or not place.is_dir():
            return [submodule]
        if (inner := self._sub_checkout(submodule, commit)) is None or not inner.holds(commit):
            return files_under(self.path, submodule)
        inner._git.attempt("update-index", "-q", "--ignore-submodules", "--refresh")
        edits = Edits(inner._git, place)
        found = [*edits.changed, *edits.gone, *edits.new(), *edits.faults]
        for path, its_commit in inner._submodules(commit).items():
            found += inner._edits_in(path, its_commit)
        return [f"{submodule}/{path}" for path in found]

    def taken(self, tree: str) -> None:
        """Notes that the folder's edits are now in `tree`."""
        if mark := self.mark:
            self.set_mark(replace(mark, tree=tree))

    def move_to(self, folder: Path) -> None:
        """Moves the checkout's files to `folder`, and forgets the checkout."""
        folder.parent.mkdir(parents=True, exist_ok=True)
        self.path.rename(folder)
        remove(self._state)

    def delete(self) -> None:
        remove(self._state)
        remove(self.path)


@cache
def _submodule_at(folder: Path) -> Repo:
    return Repo(folder, must_be_top=True)


def _is_utf8(name: str) -> bool:
    return os.fsencode(name).decode(errors="replace") == name

"""A work repo: its refs, commits and checkouts."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path

from gddc.host.files import read_if_there
from gddc.host.git import Git
from gddc.host.lookup import Lookup
from gddc.model import limits
from gddc.model.base import Frozen
from gddc.model.errors import GddcError

_OLDEST_GIT = (2, 38)  # for `merge-tree --write-tree`
_NOBODY = {
    f"GIT_{who}_{key}": value
    for who in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "gddc", "EMAIL": "gddc@localhost"}.items()
}
_LONG_AGO = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "@0 +0000")
_TRAILERS = re.compile(r"\n\n((?:(?:[\w-]+:|\(cherry picked ).*(?:\n|\Z))+)(?=\n|\Z)")


class NoRepoError(GddcError):
    pass


class Commit(Frozen):
    oid: str
    parents: tuple[str, ...]
    message: str

    def trailers(self, key: str) -> list[str]:
        """A trailer's values, from any paragraph of trailers: a squash joins several messages."""
        blocks = _TRAILERS.findall(self.message.replace("\r\n", "\n"))
        lines = (line.partition(":") for block in blocks for line in block.split("\n"))
        return [value.strip() for name, _, value in lines if name == key]


class Repo:
    def __init__(self, folder: Path, *, must_be_top: bool) -> None:
        if shutil.which("git") is None:
            raise NoRepoError("git is not on PATH")
        if not folder.is_dir():
            raise NoRepoError(f"{folder} does not exist")
        asked = ("--git-common-dir", "--show-object-format", "--show-prefix")
        done = Git(folder).attempt("rev-parse", *asked)
        if done.returncode and b"not a git repository" not in done.stderr:
            said = done.stderr.decode(errors="replace").strip()
            raise NoRepoError(f"git cannot open {folder}: {said}")
        lines = done.stdout.decode().split("\n")
        if done.returncode or (lines[2] and must_be_top):
            raise NoRepoError(f"{folder} is not a git repo")
        self.git_dir = (folder / lines[0]).resolve()
        self.object_format = lines[1]
        self.top = (folder / ("../" * lines[2].count("/"))).resolve()
        self.git = Git(self.top)
        self.impartial = Git(self.top, "-c", "core.attributesFile=/dev/null")
        """For merges, which the user's own attributes must not steer."""
        # Git reads attributes from a work tree and an index. These have none.
        nowhere = ("--git-dir=.", "--work-tree=.", "-c", "core.attributesFile=/dev/null")
        large = ("-c", f"core.bigFileThreshold={limits.LARGE_FILE_BYTES}")
        self.differ = Git(self.git_dir, *nowhere, *large, env={"GIT_INDEX_FILE": "gddc-no-index"})
        """For diffs, from which no `.gitattributes` may hide a line."""
        self._lookup = Lookup(self.git)
        self._merge_base = lru_cache(1024)(partial(self.git.answer, "merge-base"))
        self._has_folder = cache(lambda tip, path: self._lookup.kind(f"{tip}:{path}") == "tree")

    def close(self) -> None:
        self._lookup.close()

    @cached_property
    def too_old(self) -> str | None:
        version = self.git.text("version")
        if tuple(map(int, re.findall(r"\d+", version)[:2])) >= _OLDEST_GIT:
            return None
        return f"gddc needs git {'.'.join(map(str, _OLDEST_GIT))} or later, and this is {version}"

    def refs(self, *patterns: str) -> dict[str, str]:
        lines = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
        return dict(line.rsplit(" ", 1) for line in lines.split("\n") if line)

    def branches(self, *names: str) -> dict[str, str]:
        """The tips of these branches, or of all."""
        refs = self.refs(*(f"refs/heads/{name}" for name in names or ("",)))
        return {ref.removeprefix("refs/heads/"): commit for ref, commit in refs.items()}

    def tip(self, branch: str) -> str | None:
        return self.ref(f"refs/heads/{branch}")

    def ref(self, name: str) -> str | None:
        # To `cat-file`, a missing `x-gabcd` would be the commit that `git describe` calls so.
        if re.fullmatch(r"[\w/.-]+", name) and not re.search(r"-g[0-9a-fA-F]+$", name):
            return self._lookup.oid(name)
        return self.refs(name).get(name)

    def set_ref(self, name: str, commit: str, *, old: str | None = None) -> None:
        """Points a ref at a commit. With `old`, only from there; empty means it must be new."""
        self.git.raw("update-ref", "-m", "gddc", name, commit, *([] if old is None else [old]))

    def update_refs(self, wanted: Mapping[str, str | None]) -> None:
        """Sets several refs in one transaction. None deletes a ref."""
        lines = (
            f"update {name} {oid}\n" if oid else f"delete {name}\n" for name, oid in wanted.items()
        )
        if wanted:
            self.git.raw("update-ref", "--stdin", stdin="".join(lines).encode())

    def current_branch(self) -> str | None:
        name = self.git.answer("symbolic-ref", "HEAD")  # --short would mind a tag of that name
        return name and name.removeprefix("refs/heads/")

    def remote_of(self, branch: str) -> str:
        return self.git.answer("config", f"branch.{branch}.remote") or "origin"

    def any_branch_has(self, folder: str) -> bool:
        return any(self._has_folder(tip, folder) for tip in set(self.branches().values()))

    def has(self, name: str) -> bool:
        """Whether the repo has this object, named by its id or as `ID:PATH`."""
        return self._lookup.oid(name) is not None

    def is_file(self, name: str) -> bool:
        return self._lookup.kind(name) == "blob"

    def size_of(self, blob: str) -> int:
        return self._lookup.size(blob)

    def content_of(self, blob: str) -> bytes:
        return self._lookup.content(blob)

    def commit_of(self, revision: str) -> str | None:
        name = f"{revision}^{{commit}}"
        return self.git.answer("rev-parse", "--verify", "--quiet", "--end-of-options", name)

    def tree_of(self, commit: str) -> str:
        name = f"{commit}^{{tree}}"
        return self._lookup.oid(name) or self.git.text("rev-parse", name)  # which says why not

    def merge_base(self, first: str, second: str) -> str | None:
        """The best common ancestor of two commits. Give their ids, since the answer is cached."""
        return first if first == second else self._merge_base(first, second)

    def is_ancestor(self, ancestor: str, commit: str) -> bool:
        return self.merge_base(ancestor, commit) == ancestor

    def commit(self, tree: str, parents: list[str], message: str, *, for_main: bool = False) -> str:
        options = ["-S"] if for_main and self.signs else []
        return self._commit(tree, parents, message, options, self._identity)

    def scaffold(self, tree: str, *parents: str) -> str:
        """A commit that no branch will have. It is the same whenever and wherever it is made."""
        return self._commit(tree, parents, "gddc", [], _NOBODY | _LONG_AGO)

    def _commit(
        self, tree: str, parents: Sequence[str], message: str, more: list[str], env: dict[str, str]
    ) -> str:
        options = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)] + more
        return self.git.text("commit-tree", *options, tree, stdin=message.encode(), env=env)

    @cached_property
    def signs(self) -> bool:
        return self.git.answer("config", "--type=bool", "commit.gpgSign") == "true"

    @cached_property
    def _identity(self) -> dict[str, str]:
        known = (self.git.answer("var", f"GIT_{who}_IDENT") for who in ("COMMITTER", "AUTHOR"))
        return {} if all(known) else _NOBODY

    def checkouts(self) -> dict[Path, str | None]:
        """Each of the repo's own working trees, with the branch that it has checked out."""
        found: dict[Path, str | None] = {}
        folder = self.top
        for field in self.git.fields("worktree", "list", "--porcelain", "-z"):
            key, _, value = field.partition(" ")
            if key == "worktree":
                # For a submodule or a separate git directory, git names that directory.
                folder = self.top if Path(value) == self.git_dir else Path(value)
                found[folder] = None
            elif key == "branch" and folder.is_dir():
                found[folder] = value.removeprefix("refs/heads/")
        return found

    def object_folders(self) -> list[Path]:
        """Its own, and those that it borrows from, as a clone with `--reference` does."""
        folders = [self.git_dir / "objects"]
        for folder in folders:
            listed = os.fsdecode(read_if_there(folder / "info/alternates") or b"").splitlines()
            named = ((folder / line).resolve() for line in listed if line and line[0] != "#")
            folders += [each for each in named if each not in folders]
        return folders

    def local_remotes(self) -> list[Path]:
        lines = self.git.answer("config", "--get-regexp", r"^remote\..*\.url$") or ""
        urls = [line.partition(" ")[2].removeprefix("file://") for line in lines.splitlines()]
        return [(self.top / url).resolve() for url in urls if url and (self.top / url).is_dir()]

    def commits(self, *selection: str) -> list[Commit]:
        """What `git rev-list` selects, oldest first."""
        shape = ("--reverse", "--topo-order", "--no-commit-header", "--format=%H %P%n%B%x00")
        output = self.git.raw("rev-list", *shape, "--extended-regexp", *selection, "--")
        found = []
        for record in output.decode(errors="replace").split("\0")[:-1]:
            ids, _, message = record.lstrip().partition("\n")
            oid, *parents = ids.split()
            found.append(Commit(oid, tuple(parents), message))
        return found

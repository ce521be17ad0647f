"""Moves a branch, and with it the checkout that has it, without touching a person's own files."""

import os
import time
from pathlib import Path

from gddc.host import trees
from gddc.host.files import is_plain_file, read_if_there
from gddc.host.git import Git, GitError, join_fields
from gddc.host.repo import Repo
from gddc.model.errors import GddcError
from gddc.model.text import one_line, some

_LOCK_PATIENCE_SECONDS = 2


def move(repo: Repo, branch: str, old: str | None, new: str) -> bool:
    """Moves the branch from `old` to `new`. False if it is no longer at `old`."""
    folder = _checkout_of(repo, branch)
    try:
        if folder is None or old is None:
            _refuse_during_rebase(repo, branch)
            repo.set_ref(f"refs/heads/{branch}", new, old=old or "")
        elif repo.tip(branch) == old:
            _fast_forward(folder, branch, new)
        else:
            return False
    except GitError as error:
        if repo.tip(branch) != old:
            return False
        if files := [line.strip() for line in error.stderr.splitlines() if line.startswith("\t")]:
            raise GddcError(
                f"your own copy of {one_line(some(files))} in {folder} is in the way of "
                f"`{branch}`. Commit, stash or move it, then run `doit`."
            ) from None
        raise
    return True


def _checkout_of(repo: Repo, branch: str) -> Path | None:
    return next((folder for folder, name in repo.checkouts().items() if name == branch), None)


def _fast_forward(folder: Path, branch: str, new: str) -> None:
    git = Git(folder, "-c", f"branch.{branch}.mergeOptions=")
    careful = ("--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures")
    deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
    while True:
        try:
            git.raw("merge", "--quiet", *careful, new)
            return
        except GitError as error:  # an editor's `git status` holds the index for a moment
            if "index.lock" not in error.stderr or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _refuse_during_rebase(repo: Repo, branch: str) -> None:
    for place in ("rebase-*/head-name", "worktrees/*/rebase-*/head-name"):
        for path in repo.git_dir.glob(place):
            if read_if_there(path) == f"refs/heads/{branch}\n".encode():
                raise GddcError(f"`{branch}` is being rebased. Finish that, then run `doit`.")


def undo_half_move(repo: Repo, branch: str, old: str, new: str, began: float) -> None:
    """Takes back what git wrote in a checkout before it was killed on its way from old to new.

    A file is git's if it is missing, or is the start of its new content. Others are a person's.
    """
    folder = _checkout_of(repo, branch)
    git = Git(folder or repo.top)
    names = ("index.lock", "HEAD.lock", "ORIG_HEAD.lock", f"refs/heads/{branch}.lock")
    asked = [word for name in names for word in ("--git-path", name)]
    lock_files = git.text("rev-parse", "--path-format=absolute", *asked).split("\n")
    _clear_locks(list(map(Path, lock_files)), began)
    if folder is None or repo.tip(branch) != old:
        return
    ours = [c for c in trees.changes(repo, old, new) if _written_by_git(repo, folder, c, began)]
    for change in ours:
        if not (folder / change.path).is_dir() or (folder / change.path).is_symlink():
            (folder / change.path).unlink(missing_ok=True)
    absent = trees.Entry("0", "0" * len(old))
    lines = [f"{(c.old or absent).mode} {(c.old or absent).oid}\t{c.path}" for c in ours]
    git.raw("update-index", "-z", "--index-info", stdin=join_fields(lines))
    restored = join_fields([change.path for change in ours if change.old])
    git.raw("checkout-index", "--index", "--force", "-z", "--stdin", stdin=restored)


def _clear_locks(locks: list[Path], began: float) -> None:
    """Deletes the lock files of a killed run's git, after a moment in which it may yet finish."""
    deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
    while any(lock.exists() for lock in locks) and time.monotonic() < deadline:
        time.sleep(0.05)
    for lock in filter(Path.exists, locks):
        if began - 1 <= lock.stat().st_mtime < time.time() - _LOCK_PATIENCE_SECONDS + 1:
            lock.unlink()


def _written_by_git(repo: Repo, folder: Path, change: trees.Change, began: float) -> bool:
    path = folder / change.path
    if not os.path.lexists(path):
        return True
    if change.new is None or path.lstat().st_ctime < began - 1:
        return False
    if path.is_symlink():
        return os.fsencode(os.readlink(path)) == trees.read(repo, change.new)
    if not is_plain_file(path) or change.new.mode == trees.SUBMODULE:
        return False
    content = Git(folder).raw("cat-file", "--filters", f"--path={change.path}", change.new.oid)
    return content.startswith(path.read_bytes())

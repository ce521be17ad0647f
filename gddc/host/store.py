"""Keeps the ledger and the locks in git's own directory, where `git clean` does not reach.

`.gddc/` has links to them. A root that is in no repo keeps them in `.gddc/` itself.
"""

import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from gddc.host import locks
from gddc.model.base import digest

LEDGER, LOCKS = "ledger.sqlite", "locks"


def place_for(root: Path) -> Path | None:
    for folder in (root, *root.parents):
        git_dir = folder / ".git"
        if git_dir.is_file():  # a linked worktree, or a submodule
            git_dir = folder / os.fsdecode(git_dir.read_bytes()).removeprefix("gitdir: ").strip()
        if (git_dir / "HEAD").exists():
            name = "root" if folder == root else digest(str(root.relative_to(folder)))[:12]
            return git_dir.resolve() / "gddc" / name
    return None


def settle(state: Path, store: Path) -> None:
    """Moves in what `state` holds in person, and leaves links there."""
    links = {name: os.path.relpath(store / name, state) for name in (LOCKS, LEDGER)}
    if all(_target(state / name) == target for name, target in links.items()):
        return
    with locks.wait_for([store / "settling"]):
        _take_locks(state / LOCKS, store / LOCKS)
        _take_ledger(state / LEDGER, store / LEDGER)
        for name, target in links.items():
            if _target(state / name) not in (None, target):
                (state / name).unlink()
            if not os.path.lexists(state / name):
                (state / name).symlink_to(target)


def _target(link: Path) -> str | None:
    return os.readlink(link) if link.is_symlink() else None


def _take_locks(here: Path, there: Path) -> None:
    """Moves the locks. One that a job holds is still held under its new name."""
    if here.is_dir() and not here.is_symlink():
        for lock in here.glob("*/*"):
            target = there / lock.relative_to(here)
            if not target.exists() or locks.is_held(lock):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(lock, target)
        shutil.rmtree(here)


def _take_ledger(here: Path, there: Path) -> None:
    """One that is damaged, or open in another process, stays where it is, and is used there."""
    if target := _target(here):  # the root was moved or copied inside its repo
        earlier = there.parents[1] / Path(target).parent.name / LEDGER
        if earlier.is_file() and not there.exists():
            _copy(earlier, there)
    elif here.is_file():
        try:
            with closing(sqlite3.connect(here, timeout=0)) as old:
                old.execute("PRAGMA journal_mode = DELETE")  # which needs it alone
        except sqlite3.DatabaseError:
            return
        aside = f"replaced-{int(time.time())}-"
        for file in list(there.parent.glob(f"{LEDGER}*")):  # a person has put a copy back
            file.rename(file.with_name(aside + file.name))
        _copy(here, there)
        here.unlink()


def _copy(source: Path, target: Path) -> None:
    partial = target.with_name("ledger.new")
    partial.unlink(missing_ok=True)
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(partial)) as new:
        old.backup(new)
        new.execute("PRAGMA journal_mode = WAL")
    partial.replace(target)

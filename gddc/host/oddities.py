"""Finds what git would skip in silence, or hang on, in a folder where an agent has worked."""

import os
import stat
from pathlib import Path

UNREADABLE = "is a folder that cannot be read: run chmod u+rwx on it"

_READ_BY_GIT = (".gitignore", ".gitattributes", ".gitmodules", ".lfsconfig")


def find(top: Path) -> dict[str, str]:
    """The oddities by path, each with its remedy. A pipe that git would read is renamed first."""
    found: dict[str, str] = {}
    todo = [""]
    while todo:
        folder = todo.pop()
        try:
            os.stat(f"{top}/{folder}.")  # which fails if it can be listed but not entered
            entries = list(os.scandir(f"{top}/{folder}"))
        except OSError:
            found[folder] = UNREADABLE
            continue
        for entry in entries:
            path = folder + entry.name
            if entry.name == ".git" and not folder:
                continue
            if entry.name == ".git":
                found[folder] = "is a git repo inside the repo: delete its .git"
            if entry.is_dir(follow_symlinks=False):
                todo.append(f"{path}/")
            elif not entry.is_file(follow_symlinks=False) and _leads_to_a_pipe(entry):
                if entry.name in _READ_BY_GIT or ("/.git/" in path and "." not in entry.name):
                    os.rename(entry.path, f"{entry.path}.pipe")
                    path += ".pipe"
                if not entry.is_symlink():
                    found[path] = "is a pipe, which git cannot hold: delete it"
    return found


def _leads_to_a_pipe(entry: os.DirEntry[str]) -> bool:
    try:
        return stat.S_ISFIFO(entry.stat().st_mode)
    except OSError:  # a link that leads nowhere
        return False


def make_harmless(top: Path) -> None:
    """Unlocks folders and renames pipes, so that git can write in a used checkout."""
    while locked := [path for path, why in find(top).items() if why == UNREADABLE]:
        for path in locked:
            (top / path).chmod(0o755)
            os.listdir(top / path)  # which says why, if that did not help

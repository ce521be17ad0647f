"""Lists what has been edited in a checkout, and what of that git cannot hold."""

import hashlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from gddc.host import oddities
from gddc.host.git import Git, GitError, join_fields, split_fields
from gddc.model.text import one_line


class Edits:
    """A checkout's edits, found without `git add`, which would obey a nested repo's settings."""

    def __init__(self, git: Git, top: Path) -> None:
        self._git, self._top = git, top
        odd = oddities.find(top)
        if "" in odd:
            top.chmod(0o755)
            odd = oddities.find(top)
        self.faults = {path: odd[path] for path in odd.keys() - self._ignored(odd)}
        """By path, what is wrong and what to do."""
        self.changed, self.gone = list[str](), list[str]()
        """`changed` also has files that were only touched."""
        found = git.fields("diff-files", "-z", "--name-status", "--ignore-submodules=all")
        unseen = tuple(path for path, why in odd.items() if why == oddities.UNREADABLE)
        for status, path in zip(found[::2], found[1::2], strict=True):
            if path.startswith(unseen):
                self.faults |= {each: odd[each] for each in unseen if path.startswith(each)}
            elif status == "D" or stat.S_ISDIR(mode := (top / path).lstat().st_mode):
                self.gone.append(path)
            elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
                self.changed.append(path)
            else:
                self.faults[path] = "is no longer a plain file: restore it"

    def new(self) -> list[str]:
        return self._untracked("--exclude-standard")

    def unignored_by_the_project(self) -> list[str]:
        """New files, and also those that only the user's own rules ignore."""
        return self._untracked("--exclude-per-directory=.gitignore")

    def _untracked(self, ignore_option: str) -> list[str]:
        others = self._git.fields("ls-files", "-z", "--others", ignore_option)
        return [path for path in others if not path.endswith("/")]

    def _ignored(self, paths: Iterable[str]) -> set[str]:
        asked = [f"./{path}" for path in paths]
        if not asked:
            return set()
        done = self._git.attempt(
            *("check-ignore", "--no-index", "-z", "--stdin"),
            stdin=join_fields(asked),
            env={"GIT_LITERAL_PATHSPECS": "0"},
        )
        return {path.removeprefix("./") for path in split_fields(done.stdout)}

    def stage(self, paths: list[str]) -> None:
        """Adds paths to the index. Git takes all or none, so halving finds the faulty ones."""
        if not paths:
            return
        done = self._git.attempt(
            "update-index", "--add", "--replace", "-z", "--stdin", stdin=join_fields(paths)
        )
        said = done.stderr.decode(errors="replace")
        if not done.returncode and "Ignoring path " not in said:
            return
        if len(paths) > 1:
            self.stage(paths[: len(paths) // 2])
            self.stage(paths[len(paths) // 2 :])
        elif not done.returncode or "Invalid path" in said:
            self.faults[paths[0]] = "has a name that git refuses: rename it"
        elif not os.access(self._top / paths[0], os.R_OK):
            self.faults[paths[0]] = "cannot be read: run chmod u+r on it"
        elif "encod" in said or "BOM" in said:
            self.faults[paths[0]] = f"is refused by git ({one_line(said)}): mend or delete it"
        else:  # a full disk or a missing filter is not the Builder's to mend
            raise GitError("update-index", said)


def fingerprint(path: Path) -> str:
    if path.is_symlink():
        return f"link {os.readlink(path)!r}"
    if not (path.is_file() and os.access(path, os.R_OK)):
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


def files_under(top: Path, name: str) -> list[str]:
    """The files in the folder `name`, or `name` itself if it is no folder."""
    if (top / name).is_symlink() or not (top / name).is_dir():
        return [name] if os.path.lexists(top / name) else []
    found = []
    for parent, folders, files in os.walk(top / name):
        folders[:] = [each for each in folders if each != ".git"]
        found += [os.path.relpath(f"{parent}/{each}", top) for each in files if each != ".git"]
    return found

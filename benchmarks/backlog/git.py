"""The little git that the benchmark and its Builder need."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

EXECUTABLE, SYMLINK, SUBMODULE = "100755", "120000", "160000"
SETTINGS = {
    "user.name": "Benchmark",
    "user.email": "benchmark@example.com",
    "commit.gpgSign": "false",
    "core.autocrlf": "false",
    "core.hooksPath": os.devnull,
    "gc.auto": "0",
}


@dataclass(frozen=True)
class Entry:
    mode: str
    oid: str


@dataclass(frozen=True)
class Change:
    path: str
    old: Entry | None
    new: Entry | None


@dataclass(frozen=True)
class Repo:
    folder: Path

    def raw(self, *words: str) -> bytes:
        argv = ["git", "--literal-pathspecs", *words]
        done = subprocess.run(argv, cwd=self.folder, capture_output=True)
        if done.returncode:
            why = done.stderr.decode(errors="replace").strip()
            raise SystemExit(f"git {words[0]} failed in {self.folder}: {why}")
        return done.stdout

    def text(self, *words: str) -> str:
        return self.raw(*words).decode(errors="replace").strip()

    def fields(self, *words: str) -> list[str]:
        return os.fsdecode(self.raw(*words)).split("\0")[:-1]

    def read(self, entry: Entry | None) -> bytes:
        return self.raw("cat-file", "blob", entry.oid) if entry else b""

    def files(self, tree: str) -> dict[str, Entry]:
        rows = (field.split(maxsplit=2) for field in self.fields("ls-tree", "-rz", tree))
        return {rest.split("\t", 1)[1]: Entry(mode, rest.split("\t")[0]) for mode, _, rest in rows}

    def changes(self, old: str, new: str) -> list[Change]:
        before, after = self.files(old), self.files(new)
        pairs = (Change(path, before.get(path), after.get(path)) for path in sorted(before | after))
        return [change for change in pairs if change.old != change.new]

    def commit_all(self, subject: str) -> None:
        self.raw("add", "--all", "--force")
        self.raw("commit", "--quiet", "--allow-empty", "--message", subject)

    def put(self, path: str, mode: str | None, content: bytes) -> None:
        """Writes a file of the checkout. With no mode, it deletes it."""
        file = self.folder / path
        if file.is_symlink() or file.is_file():
            file.unlink()
            while not any(file.parent.iterdir()):
                file = file.parent
                file.rmdir()
        if mode is None:
            return
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if mode == SYMLINK:
            file.symlink_to(os.fsdecode(content))
        else:
            file.write_bytes(content)
            file.chmod(0o755 if mode == EXECUTABLE else 0o644)


def new_repo(folder: Path) -> Repo:
    folder.mkdir(parents=True)
    repo = Repo(folder)
    repo.raw("init", "--quiet", "--initial-branch=main")
    for key, value in SETTINGS.items():
        repo.raw("config", key, value)
    return repo

"""Where gddc keeps its files under a root."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from gddc.host import store
from gddc.host.files import copy_if_plain, is_plain_file, write_if_changed
from gddc.host.locks import Locks
from gddc.model.errors import GddcError

STATE = ".gddc"
PLAN = f"{STATE}/plan"
STAMPS = f"{STATE}/stamps"
DODO = "dodo.py"


def contract_file(key: str) -> str:
    graph, _, node_id = key.partition("/")
    return f"{PLAN}/{graph}/nodes/{node_id}.json"


def rules_file(graph: str, table: str) -> str:
    return f"{PLAN}/{graph}/rules/{table}.json"


def stamp_file(key: str, gate: str) -> str:
    return f"{STAMPS}/{key}/{gate}"


class Layout:
    def __init__(self, root: Path, *, is_temporary: bool = False) -> None:
        """A temporary root keeps nothing outside itself."""
        self.root = root
        self._in_git = None if is_temporary else store.place_for(root)
        self.state = root / STATE
        self.index = root / PLAN / "_index.json"  # no graph starts with an underscore
        self.cache = self.state / "cache"
        self.nodes = self.state / "nodes"

    @cached_property
    def store(self) -> Path:
        """The folder of what must outlive `git clean`."""
        if self._in_git and self.state.is_dir() and not self.state.is_symlink():
            store.settle(self.state, self._in_git)
        return self._in_git or self.state

    @cached_property
    def ledger(self) -> Path:
        stored, left = self.store / store.LEDGER, self.state / store.LEDGER
        return left if is_plain_file(left) else stored

    def make_state(self) -> None:
        for folder in ("cache", *[f"{store.LOCKS}/root"] * (self._in_git is None)):
            self.make_folder(f"{STATE}/{folder}")
        write_if_changed(self.state / ".gitignore", b"*\n")
        if self._in_git:
            store.settle(self.state, self._in_git)

    @classmethod
    def find(cls, start: Path) -> Layout:
        """The nearest folder, from `start` upward, that has `graphs/`."""
        start = start.resolve()
        for folder in (start, *start.parents):
            if (folder / "graphs").is_dir():
                return cls(folder)
        raise GddcError(
            f"there is no `graphs/` in {start} or above it. Write a node in "
            "graphs/GRAPH/nodes/ID.yaml, name the root with -C DIR, or try `gddc demo`."
        )

    def make_folder(self, path: str) -> None:
        """Makes it, unless a link, as in a stranger's pull request, sends the writes elsewhere."""
        folder = self.root / path
        if folder.resolve() != folder:
            raise GddcError(f"{folder} leads through a link. Delete the link.")
        folder.mkdir(parents=True, exist_ok=True)

    def folder(self, subject: str) -> Path:
        """A node's inbox, jobs and receipt artifacts."""
        return self.nodes / subject

    def artifact(self, subject: str, job: str, name: str) -> Path:
        """Where its job left it, or else the copy in the store."""
        own, copy = self._artifact_and_copy(subject, job, name)
        return copy if not own.exists() and copy.exists() else own

    def keep_artifacts(self, subject: str, job: str, names: Iterable[str]) -> None:
        for name in names if self._in_git else ():
            copy_if_plain(*self._artifact_and_copy(subject, job, name))

    def _artifact_and_copy(self, subject: str, job: str, name: str) -> tuple[Path, Path]:
        own = self.folder(subject) / "jobs" / job / "out" / name
        return own, self.store / "artifacts" / subject / job / name

    @cached_property
    def locks(self) -> Locks:
        return Locks(self.store / store.LOCKS)

    def shown(self, path: Path) -> str:
        """The path as a person in the current folder would type it."""
        return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

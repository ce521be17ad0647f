"""Where gddc keeps its files under a root."""

from pathlib import Path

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
    def __init__(self, root: Path) -> None:
        self.root = root
        self.state = root / STATE
        self.index = root / PLAN / "_index.json"  # no graph starts with an underscore
        self.ledger = self.state / "ledger.sqlite"
        self.cache = self.state / "cache"
        self.locks = self.state / "locks"
        self.nodes = self.state / "nodes"

    @classmethod
    def find(cls, start: Path) -> "Layout":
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
        """A stranger's pull request can hold links here, to send gddc's writes anywhere."""
        folder = self.root / path
        if folder.resolve() != folder:
            raise GddcError(f"{folder} leads through a link. Delete the link.")
        folder.mkdir(parents=True, exist_ok=True)

    def folder(self, subject: str) -> Path:
        """A node's inbox, jobs and receipt artifacts."""
        return self.nodes / subject

    def lock(self, kind: str, name: str) -> Path:
        return self.locks / kind / name.replace("/", "+")

    def shown(self, path: Path) -> str:
        """The path as a person in the current folder would type it."""
        return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

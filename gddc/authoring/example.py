"""Makes a working copy of the example that ships with gddc."""

import shlex
import shutil
import sys
from pathlib import Path

from gddc.host import trees
from gddc.host.git import Git
from gddc.host.layout import DODO
from gddc.host.repo import Repo
from gddc.host.shipped import SHIPPED
from gddc.model.errors import GddcError
from gddc.model.node import branch_of
from gddc.model.text import quoted


def copy_example(root: Path, *, confined: bool, shares_network: bool) -> None:
    if root.exists() and any(root.iterdir()):
        raise GddcError(f"{root} is not empty. Name a new folder.")
    junk = shutil.ignore_patterns("__pycache__", ".git", "*.worktrees")
    for folder in ("graphs/notes", "examples"):
        shutil.copytree(SHIPPED / folder, root / folder, ignore=junk)
    rules = root / "graphs/notes/rules.toml"
    # This Python has the Gherkin runner, whichever one is first on PATH.
    for path in (rules, *root.glob("graphs/notes/nodes/*.yaml")):
        text = path.read_text().replace('["python3"', f'["{sys.executable}"')
        path.write_text(text.replace("python3 -m", f"{shlex.quote(sys.executable)} -m"))
    python = {
        sys.prefix,
        sys.base_prefix,
        *(path for path in sys.path if path.endswith("-packages")),
    }
    sandbox = [f"read = {quoted(sorted(python))}  # that Python"]
    sandbox += ['mode = "off"'] if not confined else ['network = "shared"'] * shares_network
    rules.write_text("\n".join([rules.read_text(), "[sandbox]", *sandbox, ""]))
    _make_repo(root / "examples/notes", root / "examples/scenarios")
    # A heartbeat, and so `serve --run`, runs only a graph that is committed.
    (root / ".gitignore").write_text(f"/examples/notes*\n/{DODO}\n__pycache__/\n")
    _commit_all(root, "Plan the next features of notes\n")


def _commit_all(folder: Path, message: str) -> tuple[Repo, str]:
    git = Git(folder, "-c", "core.excludesFile=/dev/null")
    git.raw("init", "--quiet", "--initial-branch=main")
    git.raw("config", "commit.gpgSign", "false")
    git.raw("add", "--all")
    repo = Repo(folder, must_be_top=True)
    repo.set_ref("refs/heads/main", main := repo.commit(git.text("write-tree"), [], message))
    return repo, main


def _make_repo(folder: Path, scenarios: Path) -> None:
    """Commits the example's program to main, and each node's scenarios to its branch."""
    repo, main = _commit_all(folder, "Add and list notes\n")
    for node in scenarios.iterdir():
        with_scenarios = repo.tree_of(main)
        for path in node.rglob("*.feature"):
            name, blob = str(path.relative_to(node)), trees.store(repo, path.read_bytes())
            with_scenarios = trees.with_entry(repo, with_scenarios, name, blob)
        commit = repo.commit(with_scenarios, [main], f"Scenarios of {node.name}\n")
        repo.set_ref(f"refs/heads/{branch_of(node.name)}", commit)
    shutil.rmtree(scenarios)

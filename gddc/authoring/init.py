"""Starts a project in an existing repo. It overwrites nothing."""

import re
from pathlib import Path

from gddc.authoring.new_change import only_graph
from gddc.authoring.toolchains import toolchains
from gddc.host.files import read_if_there, write_atomically
from gddc.host.layout import DODO, Layout
from gddc.host.programs import is_runnable
from gddc.host.repo import NoRepoError, Repo
from gddc.host.shipped import render
from gddc.model.errors import GddcError
from gddc.model.rules import PROGRAMS
from gddc.model.sources import RULES
from gddc.model.text import one_line, quoted

_RISKY = {
    "Sign-in and secrets": r"auth(?:n|z|entication|orization)?|login|security|crypto|secrets?",
    "Money": r"billing|payments?|checkout",
    "Stored data": r"migrations?",
    "What builds and deploys it": r"\.github|deploy|infra|terraform",
}


def init(start: Path) -> list[str]:
    """Writes the rules and a first graph where they are missing, and returns a summary to print."""
    try:
        repo = Repo(start.resolve(), must_be_top=False)
    except NoRepoError as error:
        raise GddcError(f"{error}. Run `git init` and commit first.") from None
    layout = Layout(repo.top)
    has_rules = (layout.root / RULES).exists()
    said = [f"Kept {RULES} as it is."] if has_rules else _write_rules(layout, repo)
    if not any((layout.root / "graphs").glob("*/")):
        project = f"graphs/{only_graph(layout)}/project.yaml"
        write_atomically(layout.root / project, b"# The nodes in nodes/ work on this repo.\n")
        said.append(f"Wrote {project}.")
    exclude = repo.git_dir / "info/exclude"
    listed = read_if_there(exclude) or b""
    if f"/{DODO}\n".encode() not in listed and not (layout.root / DODO).exists():
        write_atomically(exclude, listed + f"\n/{DODO}\n/__pycache__/dodo.*\n".encode())
    return said


def _write_rules(layout: Layout, repo: Repo) -> list[str]:
    found = toolchains(repo.top)
    checks = {name: command for each in found for name, command in each.checks.items()}
    installed = [name for name in PROGRAMS if is_runnable(name)]
    agents = [name for name in installed if PROGRAMS[name]]  # only its owner can choose a model
    branches, current = repo.branches("main", "master"), repo.current_branch()
    text = render(
        "rules.toml",
        checks=checks,
        setup=" && ".join(each.setup for each in found if each.setup),
        agents=agents,
        main=None if branches or current in ("main", "master") else current,
        zones=_risky_folders(repo),
        toml=quoted,
    )
    write_atomically(layout.root / RULES, text.encode())
    said = [f"It checks with: {one_line(command)}" for command in checks.values()]
    if not checks:
        said.append("It found no test command. Put one under [g2].")
    if len(agents) > 1:
        said.append(f"{agents[0]} builds, and {agents[1]} reviews.")
    elif agents:
        said.append(
            f"{agents[0]} builds and reviews, so same_family_accepted is set. A Reviewer of "
            "another family catches more."
        )
    else:
        other = f"{installed[0]} needs a model" if installed else "It found no agent program"
        said.append(f"{other}. Fill in [builder] and [reviewer].")
    return [f"Wrote {RULES}.", *(f"  {line}" for line in said)]


def _risky_folders(repo: Repo) -> dict[str, list[str]]:
    folders = {path.rpartition("/")[0] for path in repo.git.fields("ls-files", "-z")}
    zones: dict[str, list[str]] = {}
    for reason, names in _RISKY.items():
        risky = re.compile(rf"(?:[\w.-]+/)*?(?:{names})(?=/|$)", re.IGNORECASE)
        if paths := sorted({f"{found[0]}/**" for found in map(risky.match, folders) if found}):
            zones[reason] = paths[:10]
    return zones or {"Sign-in and secrets": ["src/auth/**"]}

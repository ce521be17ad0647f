"""Turns another tool's plan, or a repo's issues, into a graph."""

import importlib
import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from gddc.authoring.importers.scopes import add_scopes
from gddc.authoring.importers.source import Imported
from gddc.authoring.importers.writing import plan_with, write_graph
from gddc.host.github.address import NO_GITHUB_EXTRA, address_at, address_of
from gddc.host.layout import Layout
from gddc.host.repo import NoRepoError
from gddc.model.errors import GddcError, UsageError
from gddc.model.node import slug
from gddc.model.plan import PlannedGraph
from gddc.state.query.work_repo import WorkRepo
lazy from gddc.authoring.importers import github

IMPORTERS = {
    "beads": (r".*\.jsonl", "Beads' issues.jsonl"),
    "task_master": (r".*tasks.*\.json", "Task Master's tasks.json"),
    "spec_kit": (r".*tasks.*\.md", "Spec Kit's tasks.md"),
    "gdd": (r"change\.json|(rules|commands|zones|models|project)\.toml", "gdd's gdd/rules.toml"),
}
"""Each module of `importers`, with the names of the files that it reads, and an example."""


def import_plan(layout: Layout, path: Path, graph: str) -> list[str]:
    """Writes the plan in `path` as a new graph, and returns a summary to print."""
    name = path.name.lower()
    tool = next((tool for tool, (names, _) in IMPORTERS.items() if re.fullmatch(names, name)), None)
    if tool is None:
        examples = ", ".join(example for _, example in IMPORTERS.values())
        raise UsageError(f"the name `{path.name}` says no format. Give one of: {examples}.")
    found: Imported = importlib.import_module(f"gddc.authoring.importers.{tool}").read(path)
    if not (found.tasks or found.rules):
        raise GddcError(f"{path}:1: there is nothing to import")
    graph = graph or found.graph or slug(tool)
    if any((layout.root / "graphs" / graph).glob("nodes/*")):
        raise GddcError(f"graphs/{graph} has nodes already. Name a new graph with --graph.")
    if any(task.names_files_in for task in found.tasks):
        settings = plan_with(layout, graph).graphs[graph]
        work = _work_repo(layout, settings)
        add_scopes(found, work.repo.git.fields("ls-files", "-z") if work else [], settings)
    return write_graph(layout, graph, found, path.name)


def import_issues(layout: Layout, repo: str, labels: Sequence[str], graph: str) -> list[str]:
    """Adds a node for each open issue of `OWNER/REPO` that has none, and returns a summary."""
    if find_spec("githubkit") is None:
        raise GddcError(NO_GITHUB_EXTRA)
    graph = graph or "github"
    plan = plan_with(layout, graph)
    work = _work_repo(layout, plan.graphs[graph])
    address = address_of(work.repo, work.remote, slug=repo) if work else address_at(repo)
    taken = {name for node in plan.nodes_of([graph]) for name in (node.id, Path(node.file).stem)}
    return write_graph(layout, graph, github.read(address, labels, plan), f"github:{repo}", taken)


def _work_repo(layout: Layout, graph: PlannedGraph) -> WorkRepo | None:
    try:
        return WorkRepo(layout, graph)
    except NoRepoError:
        return None

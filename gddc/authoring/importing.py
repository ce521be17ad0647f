"""Turns another tool's plan into a graph."""

import importlib
import re
from pathlib import Path

from gddc.authoring.importers.scopes import add_scopes
from gddc.authoring.importers.source import Imported
from gddc.authoring.importers.writing import plan_with, write_graph
from gddc.host.layout import Layout
from gddc.host.repo import NoRepoError
from gddc.model.errors import GddcError, UsageError
from gddc.model.node import slug
from gddc.model.plan import PlannedGraph
from gddc.state.query.work_repo import WorkRepo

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
        add_scopes(found, _tracked_files(layout, settings), settings)
    return write_graph(layout, graph, found, path.name)


def _tracked_files(layout: Layout, graph: PlannedGraph) -> list[str]:
    try:
        return WorkRepo(layout, graph).repo.git.fields("ls-files", "-z")
    except NoRepoError:
        return []

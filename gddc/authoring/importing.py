"""Turns another tool's plan into a graph."""

import importlib
import re
from pathlib import Path

import tomli_w

from gddc.authoring.drafts import require_graph_name, to_yaml, write_new
from gddc.authoring.importers.linking import link
from gddc.authoring.importers.source import Imported
from gddc.host.layout import Layout
from gddc.model.errors import GddcError, UsageError
from gddc.model.node import slug
from gddc.model.text import one_line, plural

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
    graph = graph or slug(tool)
    require_graph_name(graph)
    if any((layout.root / "graphs" / graph).glob("nodes/*")):
        raise GddcError(f"graphs/{graph} has nodes already. Name a new graph with --graph.")
    found: Imported = importlib.import_module(f"gddc.authoring.importers.{tool}").read(path)
    if not (found.tasks or found.rules):
        raise GddcError(f"{path}:1: there is nothing to import")
    ids, edges = _ids(found), link(found)
    files = {}
    if found.rules:
        files[f"graphs/{graph}/rules.toml"] = tomli_w.dumps(found.rules).encode()
    for task in found.tasks:
        needs = sorted(ids[name] for name in edges.predecessors(task.name))
        origin = f"# Imported from {one_line(path.name)}, where it is {one_line(task.name)}.\n"
        text = to_yaml({"title": "", "depends_on": needs} | task.values)
        files[f"graphs/{graph}/nodes/{ids[task.name]}.yaml"] = origin.encode() + text
    write_new(layout, files)
    closed = sum(not task.is_open for task in found.tasks)
    said = (
        f"Wrote graphs/{graph}: {plural(len(found.tasks), 'node')} ({closed:,} complete), "
        f"{plural(len(edges.edges), 'edge')}."
    )
    left = [f"  {one_line(what)} ({count:,})" for what, count in found.left.most_common() if count]
    seen = ", ".join(f"{what} {count:,}" for what, count in found.seen.items())
    lines = [f"Read {path.name}: {seen or 'settings'}.", said]
    return [*lines, "Not carried over:", *left] if left else lines


def _ids(found: Imported) -> dict[str, str]:
    ids: dict[str, str] = {}
    taken: set[str] = set()
    for number, task in enumerate(found.tasks, 1):
        if task.name in ids:  # its edges mean the first of that name
            found.left["ids that were used twice, and are renamed"] += 1
            task.name = f"{task.name}-again-{number}"
        stem = slug(task.name) or "node"
        ids[task.name] = stem if stem not in taken else f"{stem}-{number}"
        taken.add(ids[task.name])
    return ids

"""Writes imported tasks as nodes, and says what came of them."""

from collections.abc import Iterable

import tomli_w
from msgspec.structs import replace

from gddc.authoring.drafts import require_graph_name, to_yaml, write_new
from gddc.authoring.importers.linking import link
from gddc.authoring.importers.source import Imported, Task
from gddc.compiler.pipeline import compile_sources
from gddc.host.layout import Layout
from gddc.host.sources import read_sources
from gddc.model.node import slug
from gddc.model.plan import Plan
from gddc.model.text import one_line, plural


def plan_with(layout: Layout, graph: str) -> Plan:
    """Today's plan. It has the graph and its settings, even before that has a file."""
    require_graph_name(graph)
    sources = read_sources(layout.root)
    files = {f"graphs/{graph}/rules.toml": b""} | sources.files
    return compile_sources(replace(sources, files=files)).draft


def write_graph(
    layout: Layout, graph: str, found: Imported, source: str, taken: Iterable[str] = ()
) -> list[str]:
    """Writes all of it or nothing, with no id that is `taken`, and returns a summary to print."""
    require_graph_name(graph)
    ids, edges = _ids(found, graph, set(taken)), link(found)
    new = {task.name: task for task in found.tasks if not task.node}
    files = {}
    if found.rules:
        files[f"graphs/{graph}/rules.toml"] = tomli_w.dumps(found.rules).encode()
    for task in found.tasks:
        if not task.node:
            needs = sorted(ids[name] for name in edges.predecessors(task.name))
            origin = f"# Imported from {one_line(source)}, where it is {one_line(task.name)}.\n"
            text = to_yaml({"title": "", "depends_on": needs} | task.values)
            files[f"graphs/{graph}/nodes/{ids[task.name]}.yaml"] = origin.encode() + text
        elif task.is_open:
            for name in filter(new.__contains__, edges.predecessors(task.name)):
                found.left[
                    f"{graph}/{ids[name]}, which belongs in `depends_on` of {task.place}"
                ] = 1
    outcome = "Nothing is new, so nothing was written."
    if files:
        write_new(layout, files)
        closed = sum(not task.is_open for task in new.values())
        outcome = (
            f"Wrote graphs/{graph}: {plural(len(new), 'node')} ({closed:,} complete), "
            f"{plural(len(edges.in_edges(new)), 'edge')}."
        )
    seen = ", ".join(f"{what} {count:,}" for what, count in found.seen.items())
    left = [f"  {one_line(what)} ({count:,})" for what, count in found.left.most_common() if count]
    return [
        f"Read {source}: {seen or 'settings'}.",
        outcome,
        *(["Not carried over:", *left] if left else []),
        *_of_scopes(new.values()),
        *found.advice,
    ]


def _of_scopes(tasks: Iterable[Task]) -> list[str]:
    built = (task.values for task in tasks if task.is_open and not task.values.get("type"))
    if loose := sum(not values.get("paths") for values in built):
        return [
            f"With no `paths`, {plural(loose, 'open node')} may change any file that is neither "
            "red nor protected."
        ]
    return []


def _ids(found: Imported, graph: str, taken: set[str]) -> dict[str, str]:
    """What the graph's nodes call each task."""
    ids = {task.name: task.node.removeprefix(f"{graph}/") for task in found.tasks if task.node}
    for number, task in enumerate((task for task in found.tasks if not task.node), 1):
        if task.name in ids:  # its edges mean the first of that name
            found.left["ids that were used twice, and are renamed"] += 1
            task.name = f"{task.name}-again-{number}"
        stem = name = slug(task.wanted_id or task.name) or "node"
        while name in taken:
            name, number = f"{stem}-{number}", number + 1
        ids[task.name] = name
        taken.add(name)
    return ids

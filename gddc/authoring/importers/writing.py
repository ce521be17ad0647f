"""Writes imported tasks as nodes, and says what came of them."""

import tomli_w
from msgspec.structs import replace

from gddc.authoring.drafts import require_graph_name, to_yaml, write_new
from gddc.authoring.importers.linking import link
from gddc.authoring.importers.source import Imported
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


def write_graph(layout: Layout, graph: str, found: Imported, source: str) -> list[str]:
    """Writes all of it or nothing, and returns a summary to print."""
    require_graph_name(graph)
    ids, edges = _ids(found), link(found)
    files = {}
    if found.rules:
        files[f"graphs/{graph}/rules.toml"] = tomli_w.dumps(found.rules).encode()
    for task in found.tasks:
        needs = sorted(ids[name] for name in edges.predecessors(task.name))
        origin = f"# Imported from {one_line(source)}, where it is {one_line(task.name)}.\n"
        text = to_yaml({"title": "", "depends_on": needs} | task.values)
        files[f"graphs/{graph}/nodes/{ids[task.name]}.yaml"] = origin.encode() + text
    write_new(layout, files)
    closed = sum(not task.is_open for task in found.tasks)
    wrote = (
        f"Wrote graphs/{graph}: {plural(len(found.tasks), 'node')} ({closed:,} complete), "
        f"{plural(len(edges.edges), 'edge')}."
    )
    seen = ", ".join(f"{what} {count:,}" for what, count in found.seen.items())
    left = [f"  {one_line(what)} ({count:,})" for what, count in found.left.most_common() if count]
    return [
        f"Read {source}: {seen or 'settings'}.",
        wrote,
        *(["Not carried over:", *left] if left else []),
        *found.advice,
        *_of_scopes(found),
    ]


def _of_scopes(found: Imported) -> list[str]:
    built = (task.values for task in found.tasks if task.is_open and not task.values.get("type"))
    if loose := sum(not values.get("paths") for values in built):
        return [
            f"With no `paths`, {plural(loose, 'open node')} may change any file that is neither "
            "red nor protected."
        ]
    return []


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

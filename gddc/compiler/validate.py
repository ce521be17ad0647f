"""Checks that span several nodes. A slip that repeats is reported once, with a count."""

from collections import defaultdict
from collections.abc import Collection

from gddc.compiler.link import Dag
from gddc.compiler.read_node import STATUSES, NodeSource
from gddc.compiler.settings import Settings
from gddc.model.diagnostics import Note, Report, Span
from gddc.model.node import branch_of, variant_id
from gddc.model.plan import Plan
from gddc.model.text import plural, some


def warn_of_slips(
    dag: Dag,
    settings: dict[str, Settings],
    plan: Plan,
    closed: Collection[str],
    unread: Collection[str],
    report: Report,
) -> None:
    """Nothing is said about a `closed` node, nor about the edges to `unread` ones."""
    by_graph: dict[str, list[NodeSource]] = defaultdict(list)
    for key in sorted(dag.sources):
        if key not in closed:
            by_graph[dag.sources[key].node.graph].append(dag.sources[key])
    faulty = report.files_with_errors()  # their `paths` may be what could not be read
    for sources in by_graph.values():
        _closed_dependents(sources, dag, report)
        _unknown_keys(sources, report)
        by_agents = [s for s in sources if not plan.recipe(plan.nodes[s.node.key]).staff.by_person]
        _without_paths(by_agents, faulty, report)
        _stale_unlocks(sources, dag, unread, report)
    for each in settings.values():
        _stale_index(each, dag, unread, report)


def refuse_shared_branches(dag: Dag, report: Report) -> None:
    """Reports nodes that need one branch. Across graphs, the graph's name tells them apart."""
    owners: dict[tuple[str, str], NodeSource] = {}
    for source in dag.sources.values():
        node = source.node
        variants = (variant_id(node.id, n + 1) for n in range(len(node.contract.variants)))
        for slug in (node.id, *variants) if node.has_work else ():
            first = owners.setdefault((node.graph, slug), source)
            if first is not source:
                branch = branch_of(slug)
                message = f"`{node.key}` and `{first.node.key}` would share the branch `{branch}`"
                note = Note(first.span, "the other one")
                report.error("shared-branch", source.span, message, "rename one of them", note)


def _closed_dependents(sources: list[NodeSource], dag: Dag, report: Report) -> None:
    for source in sources:
        after = [dag.sources[dependent].node for dependent in dag.dependents[source.node.key]]
        done = [f"`{node.id}`" for node in after if node.status == "complete"]
        if done and source.node.contract.type != "constraint":
            message = (
                f"`{source.node.id}` is open, but what depends on it is complete: {some(done)}"
            )
            remedy = "set `status: complete` here if it is done, or delete the edge"
            report.warn("closed-dependent", source.span, message, remedy)


def _unknown_keys(sources: list[NodeSource], report: Report) -> None:
    places: dict[str, list[Span]] = defaultdict(list)
    for source in sources:
        for key in source.unknown_keys:
            places[key.text].append(key.span)
    for name, spans in places.items():
        more = f", here and in {plural(len(spans) - 1, 'more place')}" if len(spans) > 1 else ""
        remedy = "move its text to `context` if the Builder should read it"
        report.warn("unknown-key", spans[0], f"gddc ignores the key `{name}`{more}", remedy)


def _without_paths(sources: list[NodeSource], faulty: set[str], report: Report) -> None:
    loose = (s for s in sources if s.node.has_work and not s.node.contract.paths)
    if found := [source for source in loose if source.span.file not in faulty]:
        names = some([f"`{source.node.id}`" for source in found], 3)
        message = f"with no `paths`, {names} may change any file that is neither red nor protected"
        remedy = 'add the scope, such as `paths: ["src/notes/**", "tests/**"]`'
        report.warn("no-paths", found[0].span, message, remedy)


def _stale_unlocks(
    sources: list[NodeSource], dag: Dag, unread: Collection[str], report: Report
) -> None:
    wrong = []
    for source in sources:
        dependents = set(dag.dependents[source.node.key]) if source.unlocks else set()
        for entry in source.unlocks:
            if entry.text not in dependents and entry.text not in unread:
                fault = "does not depend on it" if entry.text in dag.sources else "does not exist"
                name = entry.text.removeprefix(f"{source.node.graph}/")
                message = f"`{source.node.id}` unlocks `{name}`, which {fault}"
                wrong.append(Note(entry.span, message))
    remedy = "only `depends_on` orders work: add the edge there, or delete this entry"
    _warn_once("stale-unlocks", wrong, remedy, report)


def _stale_index(settings: Settings, dag: Dag, unread: Collection[str], report: Report) -> None:
    wrong = []
    for entry in settings.project.index:
        key = f"{settings.graph.name}/{entry.id}"
        if key in unread:
            continue
        if key not in dag.sources:
            wrong.append(Note(entry.span, f"the index lists `{entry.id}`, which has no file"))
            continue
        node = dag.sources[key].node
        for listed, matches, real in (
            (entry.status, STATUSES.get(entry.status) == node.status, node.status),
            (entry.type, entry.type == node.contract.type, node.contract.type),
        ):
            if listed and not matches:
                message = f"the index has `{entry.id}` as {listed}, but its file says {real}"
                wrong.append(Note(entry.span, message))
    _warn_once("stale-index", wrong, "the node's file wins; bring the index up to date", report)


def _warn_once(code: str, found: list[Note], remedy: str, report: Report) -> None:
    if found:
        more = f" ({len(found) - 1:,} more like it in this graph)" if len(found) > 1 else ""
        report.warn(code, found[0].span, found[0].message + more, remedy, *found[1:4])

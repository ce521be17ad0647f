"""Writes what has closed, the index and `unlocks` back to the graph, for a person to commit."""

from collections import defaultdict

from msgspec.structs import replace
from yaml import MappingNode

from gddc.authoring.line_edits import LineEditor
from gddc.compiler.fields import Fields
from gddc.compiler.node_files import ReadNodes
from gddc.compiler.read_node import STATUSES, NodeSource, read_node
from gddc.compiler.read_project import read_project
from gddc.model.diagnostics import Report
from gddc.model.errors import GddcError
from gddc.model.plan import PlannedNode, dependents_among
from gddc.model.sources import Sources, settings_of
from gddc.model.text import quoted
from gddc.state.query.progress import ProgressReader
from gddc.state.query.project import Project


def synced(project: Project, sources: Sources, read: ReadNodes) -> dict[str, bytes]:
    """The new content of each file that must change."""
    plan, reader = project.plan, ProgressReader(project)
    dependents = dependents_among(plan.nodes.values())
    nodes: dict[str, dict[str, PlannedNode]] = defaultdict(dict)
    for node in plan.nodes.values():
        # A constraint has no work, and is closed only for as long as its dependencies are.
        is_done = node.type != "constraint" and reader.is_closed(node)
        nodes[node.graph][node.id] = replace(node, status="complete") if is_done else node
    edited = {}
    for node in plan.nodes.values():
        data, status = sources.files[node.file], nodes[node.graph][node.id].status
        if status != node.status or b"unlocks" in data or b"\0" in data:
            editor = LineEditor(node.file, data)
            if status != node.status:
                editor.set(editor.fields, "status", status)
            _unlocks(editor, node, dependents[node.key])
            edited[node.file] = editor.result()
    for graph in plan.graphs.values():
        for path in graph.settings[2:]:
            if path in sources.files:
                edited[path] = _index(LineEditor(path, sources.files[path]), nodes[graph.name])
    changed = {path: data for path, data in edited.items() if data != sources.files[path]}
    for path, data in changed.items():
        before = read[path].source if path in read else None
        if not _says_the_same(path, sources.files[path], data, before):
            raise GddcError(
                f"{path} has a layout that sync cannot edit safely. Edit it by hand. "
                "Nothing was written."
            )
    return changed


def _unlocks(editor: LineEditor, node: PlannedNode, dependents: list[str]) -> None:
    """A node that does not keep the list is not given one."""
    own = [value for key, value in editor.fields.mapping.value if key.value == "unlocks"]
    wanted = {key: key.removeprefix(f"{node.graph}/") for key in dependents}
    listed = {
        item: item.value if "/" in item.value else f"{node.graph}/{item.value}"
        for item in editor.fields.items("unlocks")
    }
    if own and (wanted or listed):
        missing = sorted(wanted.keys() - set(listed.values()))
        null = [] if listed else [own[0]]
        editor.edit_list(
            own[0],
            [item for item, key in listed.items() if key not in wanted]
            + null * (own[0].value in ("~", "null")),
            [[wanted[key]] for key in missing],
        )


def _index(editor: LineEditor, nodes: dict[str, PlannedNode]) -> bytes:
    index = editor.fields.value("nodes")
    entries = [
        Fields(editor.fields.document, each)
        for each in editor.fields.items("nodes")
        if isinstance(each, MappingNode)
    ]
    if index is None or len(entries) < len(editor.fields.items("nodes")):
        return editor.result()
    for entry in entries:
        if node := nodes.get(entry.word("id")):
            if "status" in entry.keys and STATUSES.get(entry.text("status").lower()) != node.status:
                editor.set(entry, "status", node.status)
            if "type" in entry.keys and entry.text("type").lower() != node.type:
                editor.set(entry, "type", node.type)
    missing = [
        nodes[name] for name in sorted(nodes.keys() - {entry.word("id") for entry in entries})
    ]
    added = [
        [
            f"id: {n.id}",
            f"title: {quoted(n.title)}",
            f"status: {n.status}",
            f"type: {n.type}",
        ]
        for n in missing
    ]
    editor.edit_list(
        index, [entry.mapping for entry in entries if entry.word("id") not in nodes], added
    )
    return editor.result()


def _says_the_same(path: str, old: bytes, new: bytes, before: NodeSource | None) -> bool:
    """Anchors can make one line serve two keys, so an edit may reach more than was meant."""
    report, graph = Report(), path.split("/")[1]
    if path in settings_of(graph):
        was, now = (read_project(path, data, report) for data in (old, new))
        return was.repo == now.repo and not report.files_with_errors()
    before, after = (
        before or read_node(graph, path, old, report),
        read_node(graph, path, new, report),
    )
    if before is None or after is None or report.files_with_errors():
        return False
    return _terms(before) == _terms(after)


def _terms(source: NodeSource) -> tuple[object, ...]:
    """All of its contract but the required artifacts, which a complete node no longer has."""
    return source.contract.wording, source.node.contract.paths, source.node.contract.depends_on

"""Writes a new node and makes its branch."""

from gddc.authoring.drafts import require_graph_name, to_yaml, write_new
from gddc.compiler.node_files import ReadNodes
from gddc.compiler.pipeline import Compilation
from gddc.host import branches
from gddc.host.layout import Layout
from gddc.model import limits
from gddc.model.errors import GddcError, UsageError
from gddc.model.node import ID, slug
from gddc.model.sources import is_graph
from gddc.model.text import some
from gddc.state.ledger.events import CallStarted, Closed, Opened, Round
from gddc.state.query.progress import progress_of
from gddc.state.query.project import Project


def create(
    layout: Layout, graph: str, node_id: str, values: dict[str, object], read: ReadNodes
) -> tuple[Compilation, str]:
    """Gives the compilation with the new node in it, and the node's key."""
    if not ID.fullmatch(node_id):
        raise UsageError(
            f"the id `{node_id}` is not up to {limits.ID_LENGTH} lowercase letters, digits and "
            "hyphens"
        )
    graph = graph or only_graph(layout)
    require_graph_name(graph)
    key, files = f"{graph}/{node_id}", {f"graphs/{graph}/nodes/{node_id}.yaml": to_yaml(values)}
    compilation = write_new(
        layout, files, lambda plan: _refuse_used(Project(layout, plan), key), read
    )
    _make_branches(Project(layout, compilation.draft), key)
    return compilation, key


def _refuse_used(project: Project, key: str) -> None:
    work = project.find_work_repo(project.plan.nodes[key].graph)
    log = work.log() if work else None
    if (log and key in log.landings) or project.ledger.latest(key, Closed):
        used = "closed"
    elif any(project.ledger.latest(name, CallStarted, Round) for name in (key, f"{key}.v1")):
        used = "was worked on"
    else:
        return
    raise GddcError(
        f"an earlier node {used} as {key}, and a new one would be taken for it. Pick another id. "
        "Nothing was written."
    )


def _make_branches(project: Project, key: str) -> None:
    """The node is opened at once, so that no later one can claim its branch."""
    node = progress_of(project, project.plan.nodes[key]).node
    work = project.find_work_repo(node.graph)
    if work and (main := work.find_main_tip()):
        project.layout.make_state()
        project.ledger.append(key, Opened.of(node, main))
        for each in node.each_variant() or [node]:
            if work.repo.tip(each.branch) is None:
                branches.move(work.repo, each.branch, None, main)


def only_graph(layout: Layout) -> str:
    """With none yet, it is named after the root."""
    graphs = sorted(
        path.name for path in (layout.root / "graphs").glob("*/") if is_graph(path.name)
    )
    if len(graphs) > 1:
        raise UsageError(f"name the graph, as GRAPH/ID or with --graph: {some(graphs)}")
    return graphs[0] if graphs else slug(layout.root.name) or "main"

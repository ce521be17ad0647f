"""Writes a new node and makes its branch."""

from gddc.authoring.drafts import require_graph_name, to_yaml, write_new
from gddc.compiler.pipeline import Compilation
from gddc.host import branches
from gddc.host.layout import Layout
from gddc.model import limits
from gddc.model.errors import UsageError
from gddc.model.node import ID, slug
from gddc.model.sources import is_graph
from gddc.model.text import some
from gddc.state.project import Project


def create(
    layout: Layout, graph: str, node_id: str, values: dict[str, object]
) -> tuple[Compilation, str]:
    """Gives the compilation with the new node in it, and the node's key."""
    if not ID.fullmatch(node_id):
        raise UsageError(
            f"the id `{node_id}` is not up to {limits.ID_LENGTH} lowercase letters, digits and "
            "hyphens"
        )
    graph = graph or only_graph(layout)
    require_graph_name(graph)
    compilation = write_new(layout, {f"graphs/{graph}/nodes/{node_id}.yaml": to_yaml(values)})
    node = compilation.draft.nodes[f"{graph}/{node_id}"]
    work = Project(layout, compilation.draft).find_work_repo(graph)
    if work and (main := work.find_main_tip()):
        for each in node.each_variant() or [node]:
            if work.repo.tip(each.branch) is None:
                branches.move(work.repo, each.branch, None, main)
    return compilation, node.key


def only_graph(layout: Layout) -> str:
    """With none yet, it is named after the root."""
    graphs = sorted(
        path.name for path in (layout.root / "graphs").glob("*/") if is_graph(path.name)
    )
    if len(graphs) > 1:
        raise UsageError(f"name the graph, as GRAPH/ID or with --graph: {some(graphs)}")
    return graphs[0] if graphs else slug(layout.root.name) or "main"

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from gddc.backends.dot import draw, render_dot
from gddc.backends.mermaid import render_mermaid
from gddc.backends.picture import Picture, neighbourhood
from gddc.cli.opening import open_app
from gddc.cli.options import complete_node, graphs_argument, one_of
from gddc.host.files import write_atomically
from gddc.host.sources import count_nodes
from gddc.model.errors import GddcError, UsageError
from gddc.state.query.progress import ProgressReader
from gddc.views.drawing import MOST_NODES, drawing_of

FORMATS: dict[str, Callable[[Picture], str | bytes]] = {
    "dot": render_dot,
    "svg": partial(draw, kind="svg"),
    "png": partial(draw, kind="png"),
    "mermaid": partial(render_mermaid, legend=True),
}
_ENDINGS = {f".{name}": name for name in FORMATS}
_ENDINGS |= {".gv": "dot", ".mmd": "mermaid", ".md": "mermaid"}


@click.command(epilog="Example: gddc graph notes --hide-closed -o graph.svg")
@graphs_argument
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write here. Its ending picks the format.",
)
@click.option("--format", "kind", type=one_of(FORMATS), help="The default is DOT.")
@click.option(
    "--around",
    metavar="NODE",
    shell_complete=complete_node,
    help="Only this node and its neighbours.",
)
@click.option(
    "--depth", default=1, type=click.IntRange(0), metavar="N", help="How far --around reaches."
)
@click.option("--hide-closed", is_flag=True, help="Leave out closed nodes.")
@click.option("--gates", is_flag=True, help="List each node's gates.")
def command(
    graphs: tuple[str, ...],
    output: Path | None,
    kind: str | None,
    around: str | None,
    depth: int,
    hide_closed: bool,
    gates: bool,
) -> None:
    """Draw the graphs, with each node's colour and state."""
    kind = kind or (_ENDINGS.get(output.suffix.lower()) if output else "dot")
    if kind is None:
        raise UsageError(f"name a file that ends in {', '.join(_ENDINGS)}, or give --format")
    app = open_app(writes=False)
    if kind != "dot" and not (graphs or around or hide_closed):
        _refuse_too_many(count_nodes(app.layout.root))
    plan, reader = app.project.plan, ProgressReader(app.project)
    app.require_graphs(graphs)
    near = neighbourhood(plan, app.node(around).key, depth) if around else plan.nodes
    nodes = [node for node in plan.nodes_of(graphs) if node.key in near]
    nodes = [node for node in nodes if not (hide_closed and reader.is_closed(node))]
    if kind != "dot":
        _refuse_too_many(len(nodes))
    picture = drawing_of(app.project, [reader.of(node) for node in nodes], with_gates=gates)
    drawn = FORMATS[kind](picture)
    data = drawn.encode() if isinstance(drawn, str) else drawn
    if output and output.suffix.lower() == ".md":
        data = b"```mermaid\n" + data + b"```\n"
    if output:
        write_atomically(output, data)
    else:
        click.echo(data, nl=False)


def _refuse_too_many(count: int) -> None:
    if count > MOST_NODES:
        raise GddcError(
            f"{count:,} nodes are past the limit of {MOST_NODES} for a drawing. Narrow it with a "
            "GRAPH, --around NODE or --hide-closed, or write DOT."
        )

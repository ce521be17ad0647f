from collections.abc import Sequence

import click

from gddc.app import launching
from gddc.app.app import App
from gddc.cli.opening import open_app
from gddc.cli.options import complete_node, person
from gddc.cli.output import echo, echo_warnings
from gddc.model.plan import PlannedNode
from gddc.state.query.activity import stops_of
from gddc.state.query.progress import ProgressReader
from gddc.views.folder_hints import folder_warnings
from gddc.views.outcome import outcome
from gddc.views.summary import entry


@click.command(epilog="Example: gddc launch export-csv")
@click.argument(
    "nodes", nargs=-1, required=True, metavar="[GRAPH|NODE]...", shell_complete=complete_node
)
def command(nodes: tuple[str, ...]) -> None:
    """Run these nodes or graphs, and what they wait for, through doit.

    A parked node takes main and gets fresh tries.
    """
    app = open_app()
    graphs = [name for name in nodes if app.is_a_graph(name)]
    named = (app.node(name) for name in nodes if name not in graphs)
    planned, who = (
        list({node.key: node for node in (*named, *_open_in(app, graphs))}.values()),
        person(),
    )
    launching.refuse_uncommitted(app.project, planned)
    launching.unpark(app.project, planned, who)
    is_closed = ProgressReader(app.project).is_closed
    echo_warnings(folder_warnings(app.project, (n for n in planned if not is_closed(n))))
    echo_warnings(launching.overlap_warnings(app.project, planned))
    launch(app, planned, graphs=graphs)


def _open_in(app: App, graphs: Sequence[str]) -> list[PlannedNode]:
    found = ProgressReader(app.project).of_open_nodes(graphs) if graphs else []
    return [each.node for each in found if each.node.status != "deferred"]


def launch(
    app: App,
    nodes: Sequence[PlannedNode],
    *,
    graphs: Sequence[str] = (),
    expects_block: bool = False,
) -> None:
    held = {}
    for node in nodes:
        if obstacles := launching.obstacles(app.project, node):
            held[node.key] = obstacles[0]
            echo("\n".join(entry([node.key], stop) for stop in obstacles))
    keys = [node.key for node in nodes]
    run, reached = app.run(
        [*graphs, *(n.key for n in nodes if n.graph not in graphs)], unattended=False
    )
    asked = [app.progress(app.node(key)) for key in keys]
    stops = stops_of(app.layout, [*reached, *asked], run.troubles)
    failed = bool(run.setbacks) and not all(each.is_closed for each in asked)
    for key, stop in stops.items():  # a dependency may be what holds them
        is_held = stop.cause == "deferred" or (stop.cause == "blocked" and not expects_block)
        failed |= stop.is_failure or is_held
        if key not in keys and stop.state not in ("closed", "pending"):
            echo(entry([key], stop))
    for progress in asked:
        if held.get(progress.node.key) != (stop := stops[progress.node.key]):
            echo(outcome(app.project, progress, stop))
    raise SystemExit(1 if failed else 0)

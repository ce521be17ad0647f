import click

from gddc.cli.opening import open_app
from gddc.cli.options import complete_node, is_agent, json_option
from gddc.cli.output import echo, echo_json
from gddc.state.query.loose_ends import unowned_work
from gddc.state.query.progress import ProgressReader
from gddc.views import status


@click.command(epilog="Example: gddc status notes")
@click.argument("names", nargs=-1, metavar="[GRAPH|NODE]...", shell_complete=complete_node)
@json_option
def command(names: tuple[str, ...], as_json: bool) -> None:
    """Show each node's state, what runs now, and what waits for you."""
    app = open_app()
    project, plan, reader = app.project, app.project.plan, ProgressReader(app.project)
    named = {app.node(name).key for name in names if name not in plan.graphs}
    nodes = [n for key, n in plan.nodes.items() if not names or key in named or n.graph in names]
    rows = status.rows_of(project, [reader.of(node) for node in nodes], for_agent=is_agent())
    unowned = [w for w in unowned_work(project) if not names or w.node.split("/")[0] in names]
    if as_json:
        echo_json(status.as_json(rows, unowned))
    else:
        echo(status.as_text(rows, unowned))

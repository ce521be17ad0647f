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
    project = (app := open_app()).project
    plan, reader = project.plan, ProgressReader(project)
    named = {app.node(name).key for name in names if name not in plan.graphs}
    nodes = [n for key, n in plan.nodes.items() if not names or key in named or n.graph in names]
    all_progress = [reader.of(node) for node in nodes]
    unowned = [
        work for work in unowned_work(project) if not names or work.node.split("/")[0] in names
    ]
    if as_json:
        echo_json(status.as_json(project, all_progress, unowned, for_agent=is_agent()))
    else:
        echo(status.as_text(project, all_progress, unowned, for_agent=is_agent()))

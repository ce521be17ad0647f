import click

from gddc.cli.opening import open_app
from gddc.cli.options import node_argument
from gddc.cli.output import echo_json
from gddc.views.classification import classification


@click.command(epilog="Example: gddc classify export-csv")
@node_argument
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def command(node: str) -> None:
    """Print a node's colour, lane and gates as JSON."""
    app = open_app(writes=False)
    echo_json(classification(app.project, app.node(node)))

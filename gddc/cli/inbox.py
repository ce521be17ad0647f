import click

from gddc.cli.opening import open_node
from gddc.cli.options import json_option, node_argument
from gddc.cli.output import echo, echo_json
from gddc.views.inbox import inbox_of


@click.command(epilog="Example: gddc inbox export-csv")
@node_argument
@json_option
def command(node: str, as_json: bool) -> None:
    """Show what a node needs, what it decided, and why it parked."""
    app, planned = open_node(node)
    text = inbox_of(app.project, app.progress(planned))
    if as_json:
        echo_json({"graph": planned.graph, "id": planned.id, "markdown": text})
    else:
        echo(text)

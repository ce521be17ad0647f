import click

from gddc.cli.opening import open_node
from gddc.cli.options import node_argument, person, typed
from gddc.cli.output import echo
from gddc.views.outcome import outcome


@click.command(epilog="Example: gddc park export-csv Waiting for a decision on the header")
@node_argument
@click.argument("reason", nargs=-1, required=True)
def command(node: str, reason: tuple[str, ...]) -> None:
    """Stop a node, and hold it until it is launched.

    A running call is ended, and its edits are kept. It exits with 1, as any park does.
    """
    app, planned = open_node(node)
    person()
    app.park(planned, typed(*reason))
    echo(outcome(app.project, app.progress(planned), app.condition(planned)))
    raise SystemExit(1)

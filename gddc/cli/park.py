import click

from gddc.cli.opening import open_node
from gddc.cli.options import complete_node, person, typed
from gddc.cli.output import echo
from gddc.state.parking import park
from gddc.state.query.activity import condition
from gddc.state.query.progress import progress_of
from gddc.views.outcome import outcome


@click.command(epilog="Example: gddc park export-csv Waiting for a decision on the header")
@click.argument("node", shell_complete=complete_node)
@click.argument("reason", nargs=-1, required=True)
def command(node: str, reason: tuple[str, ...]) -> None:
    """Stop a node, and hold it until it is launched.

    A running call is ended, and its edits are kept. It exits with 1, as any park does.
    """
    project, planned = open_node(node)
    person()
    park(project, planned, typed(*reason))
    progress = progress_of(project, planned)
    echo(outcome(project, progress, condition(project.layout, progress)))
    raise SystemExit(1)

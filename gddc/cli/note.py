from typing import Literal

import click

from gddc.cli.opening import open_node
from gddc.cli.options import complete_node, person, typed
from gddc.cli.output import echo
from gddc.state.ledger.events import Noted


@click.command(epilog="Example: gddc note export-csv decided Kept one column")
@click.argument("node", shell_complete=complete_node)
@click.argument(
    "topic", metavar="decided|needs", type=click.Choice(["decided", "needs"], case_sensitive=False)
)
@click.argument("text", nargs=-1, required=True)
def command(node: str, topic: Literal["decided", "needs"], text: tuple[str, ...]) -> None:
    """Add a decision or a question to a node's inbox."""
    app, planned = open_node(node)
    app.note(planned, Noted(topic, typed(*text), person()))
    echo("noted")

from typing import Literal

import click

from gddc.cli.opening import open_node
from gddc.cli.options import node_argument, one_of, person, typed
from gddc.cli.output import echo
from gddc.state.ledger.events import Noted


@click.command(epilog="Example: gddc note export-csv decided Kept one column")
@node_argument
@click.argument("topic", metavar="decided|needs", type=one_of(["decided", "needs"]))
@click.argument("text", nargs=-1, required=True)
def command(node: str, topic: Literal["decided", "needs"], text: tuple[str, ...]) -> None:
    """Add a decision or a question to a node's inbox."""
    app, planned = open_node(node)
    app.note(planned, Noted(topic, typed(*text), person()))
    echo("noted")

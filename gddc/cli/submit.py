from pathlib import Path

import click

from gddc.cli.opening import open_node
from gddc.cli.options import EXISTING_FILE, by_option, node_argument, person, text_option, typed
from gddc.cli.output import echo
from gddc.views.summary import entry


@click.command(epilog='Example: gddc submit mixing --note "All ten tracks" --artifact decision.md')
@node_argument
@text_option(
    "--ref", "REVISION", "The commit that holds the work. The default is the node's branch."
)
@click.option(
    "--artifact",
    "artifacts",
    multiple=True,
    metavar="FILE",
    help="A file for the receipt. Repeat it for more.",
    type=EXISTING_FILE,
)
@text_option("--note", "TEXT", "What was done.")
@by_option
def command(node: str, ref: str, artifacts: tuple[Path, ...], note: str, by: str | None) -> None:
    """Hand in work that was made elsewhere.

    A commit passes the node's gates. A person's node with only a note or artifacts goes straight
    to review.
    """
    app, planned = open_node(node)
    app.submit(planned, person(by), ref, typed(note), artifacts)
    echo(f"Submitted.\n{entry([planned.key], app.condition(planned))}")

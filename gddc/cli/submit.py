from pathlib import Path

import click

from gddc.cli.opening import open_node
from gddc.cli.options import by_option, complete_node, person, typed
from gddc.cli.output import echo
from gddc.views.summary import entry


@click.command(epilog='Example: gddc submit mixing --note "All ten tracks" --artifact decision.md')
@click.argument("node", shell_complete=complete_node)
@click.option(
    "--ref",
    default="",
    metavar="REVISION",
    help="The commit that holds the work. The default is the node's branch.",
)
@click.option(
    "--artifact",
    "artifacts",
    multiple=True,
    metavar="FILE",
    help="A file for the receipt. Repeat it for more.",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@click.option("--note", default="", metavar="TEXT", help="What was done.")
@by_option
def command(node: str, ref: str, artifacts: tuple[Path, ...], note: str, by: str | None) -> None:
    """Hand in work that was made elsewhere.

    A commit passes the node's gates. A person's node with only a note or artifacts goes straight
    to review.
    """
    app, planned = open_node(node)
    app.submit(planned, person(by), ref, typed(note), artifacts)
    echo(f"Submitted.\n{entry([planned.key], app.condition(planned))}")

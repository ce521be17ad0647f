from pathlib import Path

import click

from gddc.backends.dot import render_dot
from gddc.cli.common import find_layout
from gddc.cli.compiling import plan_only
from gddc.host.files import write_atomically
from gddc.model.errors import UsageError


@click.command(epilog="Example: gddc graph | dot -Tsvg > graph.svg")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to this .dot or .gv file.",
)
def command(output: Path | None) -> None:
    """Print the graphs in Graphviz's DOT."""
    if output and output.suffix.lower() not in (".dot", ".gv"):
        raise UsageError(
            f"this version writes only DOT. Name a .dot file, or pipe to `dot -o {output}`."
        )
    text = render_dot(plan_only(find_layout()))
    if output:
        write_atomically(output, text.encode())
    else:
        click.echo(text, nl=False)

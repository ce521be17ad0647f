import click

from gddc.app import compiling
from gddc.cli import diagnostics
from gddc.cli.opening import open_app
from gddc.cli.options import json_option
from gddc.cli.output import echo, echo_json
from gddc.host.layout import DODO


@click.command(epilog="Example: gddc compile && doit")
@json_option
def command(as_json: bool) -> None:
    """Check the graphs, and write dodo.py for doit.

    On an error it writes nothing.
    """
    layout = open_app().layout
    compilation, sources = compiling.compile_and_write(layout, needs_dodo=True)
    if as_json:
        echo_json(diagnostics.as_json(compilation))
        raise SystemExit(0 if compilation.plan else 1)
    plan = diagnostics.echo_diagnostics(compilation, sources)
    echo(f"Wrote {layout.shown(layout.root / DODO)}: {diagnostics.tally(compilation, plan)}")

import click

from gddc.cli import compiling
from gddc.cli.opening import find_layout
from gddc.cli.options import json_option
from gddc.cli.output import echo, echo_json
from gddc.host.layout import DODO


@click.command(epilog="Example: gddc compile && doit")
@json_option
def command(as_json: bool) -> None:
    """Check the graphs, and write dodo.py for doit.

    On an error it writes nothing.
    """
    layout = find_layout()
    compilation, sources = compiling.compile_and_write(layout, needs_dodo=True)
    if as_json:
        echo_json(compiling.as_json(compilation))
        raise SystemExit(0 if compilation.plan else 1)
    plan = compiling.require_plan(compilation, sources, quiet=False)
    echo(f"Wrote {layout.shown(layout.root / DODO)}: {compiling.tally(compilation, plan)}")

import click

from gddc.cli import compiling, node_cache
from gddc.cli.common import echo, echo_json, find_layout, json_option
from gddc.host.layout import DODO
from gddc.host.sources import read_sources


@click.command(epilog="Example: gddc compile && doit")
@json_option
def command(as_json: bool) -> None:
    """Check the graphs, and write dodo.py for doit.

    On an error it writes nothing.
    """
    layout = find_layout()
    sources, read = read_sources(layout.root), node_cache.load(layout)
    compilation = compiling.compile_quickly(sources, read)
    plan = (
        compilation.plan if as_json else compiling.require_plan(compilation, sources, quiet=False)
    )
    if plan:
        compiling.write(layout, plan, compilation.contracts, read, needs_dodo=True)
    if as_json or plan is None:
        echo_json(compiling.as_json(compilation))
        raise SystemExit(0 if plan else 1)
    echo(f"Wrote {layout.shown(layout.root / DODO)}: {compiling.tally(compilation, plan)}")

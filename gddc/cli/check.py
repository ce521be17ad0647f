import click

from gddc.cli import compiling
from gddc.cli.common import echo, echo_json, find_layout, json_option
from gddc.host.sources import read_sources


@click.command(epilog="Example: gddc check --json")
@json_option
def command(as_json: bool) -> None:
    """Report every problem in the graphs and the rules.

    It writes nothing, runs nothing, and needs no work repo.
    """
    sources = read_sources(find_layout().root)
    compilation = compiling.compile_quickly(sources)
    if as_json:
        echo_json(compiling.as_json(compilation))
        raise SystemExit(0 if compilation.plan else 1)
    plan = compiling.require_plan(compilation, sources, quiet=False)
    echo(f"ok: {compiling.tally(compilation, plan)}")

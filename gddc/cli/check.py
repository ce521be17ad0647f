import click

from gddc.app import compiling
from gddc.cli import diagnostics
from gddc.cli.opening import open_app
from gddc.cli.options import format_option, json_option
from gddc.cli.output import echo, echo_json
from gddc.views.diagnostics import as_annotation


@click.command(epilog="Example: gddc check --format github")
@format_option("text", "json", "github", help="`github` prints annotations for a workflow.")
@json_option
def command(kind: str, as_json: bool) -> None:
    """Report every problem in the graphs and the rules.

    It writes nothing, runs nothing, and needs no work repo.
    """
    compilation, sources = compiling.check(open_app().layout)
    if as_json or kind == "json":
        echo_json(diagnostics.as_json(compilation))
    elif kind == "github":
        for found in compilation.diagnostics:
            echo(as_annotation(found, sources.prefix))
    else:
        plan = diagnostics.echo_diagnostics(compilation, sources)
        echo(f"ok: {diagnostics.tally(compilation, plan)}")
    raise SystemExit(0 if compilation.plan else 1)

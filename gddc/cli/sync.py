import click

from gddc.app import node_cache
from gddc.app.compiling import require_plan
from gddc.authoring.sync import synced
from gddc.cli.opening import open_app
from gddc.cli.options import person
from gddc.cli.output import echo
from gddc.compiler.pipeline import compile_sources
from gddc.host.files import write_atomically
from gddc.host.sources import read_sources
from gddc.state.query.project import Project


@click.command(epilog="Example: gddc sync && git commit graphs")
@click.option("--dry-run", is_flag=True, help="Only list the files that would change.")
def command(dry_run: bool) -> None:
    """Write closed statuses, the index and `unlocks` back.

    It changes only the lines that it must, and commits nothing.
    """
    person()
    layout = open_app().layout
    sources, read = read_sources(layout.root), node_cache.load(layout)
    plan = require_plan(compile_sources(sources, read), sources)
    changed = synced(Project(layout, plan), sources, read)
    for path, data in changed.items():
        if not dry_run:
            write_atomically((layout.root / path).resolve(), data)
        echo(f"{'Would change' if dry_run else 'Changed'} {path}")
    if not changed:
        echo("The graph is up to date.")

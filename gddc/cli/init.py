import click

from gddc.authoring.init import init
from gddc.cli.opening import start_folder
from gddc.cli.options import person
from gddc.cli.output import echo


@click.command(epilog="Example: gddc init")
def command() -> None:
    """Write rules for this repo, from its tests and your agents.

    It overwrites nothing.
    """
    person()
    echo("\n".join(init(start_folder())))
    echo('Next:\n  gddc new-change NAME --title "What to do" --paths "src/**" "tests/**"')
    echo("  gddc launch NAME")

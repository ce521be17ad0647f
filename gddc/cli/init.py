import click

from gddc.authoring.init import init
from gddc.cli.opening import start_folder
from gddc.cli.options import person
from gddc.cli.output import echo
from gddc.host.sandbox import choice
from gddc.host.sandbox.policy import Fence


@click.command(epilog="Example: gddc init")
def command() -> None:
    """Write rules for this repo, from its tests and your agents.

    It overwrites nothing.
    """
    person()
    echo("\n".join(init(start_folder())))
    if obstacle := choice.obstacle(Fence(is_on=True)):
        echo(f"Nodes will wait at g0: {obstacle}")
    echo('Next:\n  gddc new-change NAME --title "What to do" --paths "src/**" "tests/**"')
    echo("  gddc launch NAME")

import click

from gddc.cli.opening import open_app
from gddc.cli.options import person
from gddc.cli.output import echo
from gddc.web import server


@click.command(epilog="Example: gddc serve --run")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="The port, on loopback.")
@click.option("--run", is_flag=True, help="Also run what is ready, so an accept lands at once.")
@click.option("--no-open", is_flag=True, help="Only print the link.")
def command(port: int | None, run: bool, no_open: bool) -> None:
    """Review in a browser, and watch the run.

    Whoever has the link can accept work, so it works once, and only from this machine.
    """
    server.serve(open_app(), person(), port, runs=run, opens=not no_open, say=echo)

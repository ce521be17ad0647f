import signal

import click

from gddc.app import heartbeat
from gddc.app.ticker import Ticker
from gddc.cli.opening import open_app
from gddc.cli.options import duration, graphs_argument, person, text_option
from gddc.cli.output import echo
from gddc.model.errors import UsageError


@click.command(epilog="Example: gddc heartbeat --every 5m --pull")
@graphs_argument
@text_option("--every", "TIME", "Tick on this schedule, such as 90s or 5m, until stopped.")
@click.option("--pull", is_flag=True, help="First fast-forward the root's main from its remote.")
@click.option("--dry-run", is_flag=True, help="Only show what a tick would start.")
def command(graphs: tuple[str, ...], every: str, pull: bool, dry_run: bool) -> None:
    """Take in what has arrived, and run what is ready.

    It runs only while the graphs and the rules are those committed on main.
    """
    person()
    if every:
        period = duration(every)
        if not period:
            raise UsageError(f"--every cannot be `{every}`. Write a time such as 90s, 5m or 1h.")
        flags = ["--pull"] * pull + ["--dry-run"] * dry_run
        root, seconds = open_app().layout.root, period.total_seconds()
        ticker = Ticker(root, [*flags, "--", *graphs], seconds, quiet=False)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: ticker.stop.set())
        ticker.run()
    elif dry_run:
        echo("\n".join(heartbeat.would_start(open_app(), graphs)) or "Nothing would start.")
    else:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # which ends a fetch too
        raise SystemExit(0 if heartbeat.tick(open_app(), graphs, pulls=pull) else 1)

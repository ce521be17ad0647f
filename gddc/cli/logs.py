import select
import sys
from collections.abc import Iterator
from contextlib import suppress

import click

from gddc.cli.opening import open_node
from gddc.cli.options import is_agent, node_argument, variant_option
from gddc.cli.output import echo
from gddc.model.errors import UsageError
from gddc.model.text import plural
from gddc.state.query.following import until_it_stops
from gddc.state.query.job_list import jobs_of
from gddc.views.logs import Logs
from gddc.views.summary import entry


@click.command(epilog="Example: gddc logs export-csv -f")
@node_argument
@click.option("-f", "--follow", is_flag=True, help="Go on printing until the node stops.")
@click.option("--last", type=click.IntRange(1), metavar="N", help="Start at the last N jobs.")
@variant_option
def command(node: str, follow: bool, last: int | None, variant: int | None) -> None:
    """Show what a node's agents and checks are doing, or did."""
    app, planned = open_node(node)
    project, variants = app.project, planned.each_variant()
    if variant and variant > len(variants):
        raise UsageError(
            f"{planned.key} has {plural(len(variants), 'variant')}, so --variant {variant} names "
            "none. Leave it out to see every job."
        )
    shown = variants[variant - 1] if variant else planned
    with suppress(KeyboardInterrupt, BrokenPipeError):
        logs, jobs = Logs(project.layout, for_agent=is_agent()), jobs_of(project, shown)
        logs.leave_out(jobs[:-last] if last else ())
        _print(logs.new_lines(jobs))
        for _ in until_it_stops(project, planned) if follow else ():
            _require_a_reader()
            jobs = jobs_of(project, shown)
            _print(logs.new_lines(jobs))
        stop = app.condition(planned)
        echo("" if jobs else "No call or check has run for it here.")
        echo(entry([planned.key], stop).removesuffix(": "))
        if stop.state == "building" and project.plan.rules(planned).workers.scheduler:
            echo("    A check on a worker is shown once it has ended.")


def _print(lines: Iterator[str]) -> None:
    for line in lines:
        sys.stdout.write(f"{line}\n")
    sys.stdout.flush()


def _require_a_reader() -> None:
    """Stops once the pipe is closed, or a silent job would keep `gddc logs -f | head` waiting."""
    output = select.poll()
    output.register(sys.stdout, select.POLLERR)
    if any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll(0)):
        raise BrokenPipeError

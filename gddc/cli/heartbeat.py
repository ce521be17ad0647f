import signal
import subprocess
import sys
import threading
from contextlib import suppress

import click

from gddc.app import heartbeat
from gddc.app.notify import NoticeError, notify_of_tick
from gddc.cli.opening import find_layout, open_project, require_graphs
from gddc.cli.options import duration, person
from gddc.cli.output import echo
from gddc.host import plan_store
from gddc.host.layout import Layout
from gddc.host.revisions import read_revisions
from gddc.host.sources import surroundings
from gddc.model.errors import GddcError, UsageError, explained
from gddc.model.plan import Plan
from gddc.state.query.project import Project
from gddc.state.query.root_repo import RootRepo


@click.command(epilog="Example: gddc heartbeat --every 5m --pull")
@click.argument("graphs", nargs=-1, metavar="[GRAPH]...")
@click.option(
    "--every",
    default="",
    metavar="TIME",
    help="Tick on this schedule, such as 90s or 5m, until stopped.",
)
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
        _repeat(
            ["-C", str(find_layout().root), "heartbeat", *flags, "--", *graphs],
            period.total_seconds(),
        )
        return
    layout = find_layout()
    if dry_run:
        lines = heartbeat.would_start(_committed_project(graphs), graphs)
        echo("\n".join(lines) or "Nothing would start.")
        return
    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # which ends a fetch too
        if pull:
            heartbeat.pull(layout)
        while (is_well := heartbeat.tick(_committed_project(graphs), graphs)) is None:
            pass
    except NoticeError:
        raise
    except (GddcError, OSError) as error:
        try:
            notify_of_tick(layout, graphs, _notify_commands(layout), explained(error))
        except (GddcError, OSError) as also:
            echo(f"error: {explained(also)}", err=True)
        raise
    raise SystemExit(0 if is_well else 1)


def _committed_project(graphs: tuple[str, ...]) -> Project:
    project = open_project()
    require_graphs(project.plan, graphs)
    heartbeat.require_committed(project)
    return project


def _notify_commands(layout: Layout) -> set[str]:
    """Those of main's rules. If these cannot be read either, those of the last good plan."""
    from gddc.compiler.pipeline import compile_sources

    last = plan_store.last_compiled(layout)
    with suppress(GddcError):
        root = (last and Project(layout, last).root_repo) or RootRepo(layout.root, None)
        [sources] = read_revisions(root.repo, [root.ruling()[1]], surroundings(layout.root))
        committed = compile_sources(sources)
        if (commands := _commands_in(committed.draft)) or committed.plan:
            return commands
    return _commands_in(last) if last else set()


def _commands_in(plan: Plan) -> set[str]:
    rules = [graph.rules for graph in plan.graphs.values()] or [plan.root_rules]
    return {each.notify.command for each in rules} - {""}


def _repeat(arguments: list[str], seconds: float) -> None:
    """Each tick is a process, so that a long or a failed one holds up no other."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    ticks: list[subprocess.Popen[bytes]] = []
    while not stop.is_set():
        ticks = [tick for tick in ticks if tick.poll() is None]
        if len(ticks) < 2:  # one that builds, and one that looks and tells
            ticks.append(
                subprocess.Popen(
                    [sys.executable, "-P", "-m", "gddc", *arguments], start_new_session=True
                )
            )
        stop.wait(seconds)
    for tick in ticks:
        tick.terminate()
    for tick in ticks:
        tick.wait()

from collections.abc import Sequence

import click

from gddc.app import launching
from gddc.cli.opening import open_project
from gddc.cli.options import complete_node, person
from gddc.cli.output import echo
from gddc.model.plan import PlannedNode
from gddc.state.query.activity import stops_of
from gddc.state.query.progress import progress_of, with_history
from gddc.state.query.project import Project, find_node
from gddc.views.outcome import outcome
from gddc.views.summary import entry


@click.command(epilog="Example: gddc launch export-csv")
@click.argument("nodes", nargs=-1, required=True, metavar="NODE...", shell_complete=complete_node)
def command(nodes: tuple[str, ...]) -> None:
    """Run these nodes, and what they wait for, through doit.

    A parked node takes main and gets fresh tries.
    """
    project = open_project()
    planned = list(dict.fromkeys(find_node(project.plan, name) for name in nodes))
    who = person()
    launching.refuse_uncommitted(project, planned)
    launching.unpark(project, planned, who)
    for warning in launching.overlap_warnings(project, planned):
        echo(f"warning: {warning}", err=True)
    launch(project, planned)


def launch(project: Project, nodes: Sequence[PlannedNode], *, expects_block: bool = False) -> None:
    held = {}
    for node in nodes:
        if obstacles := launching.obstacles(project, node):
            held[node.key] = obstacles[0]
            echo("\n".join(entry([node.key], stop) for stop in obstacles))
    keys = [node.key for node in nodes]
    run, reached = launching.run_through_doit(project, keys, unattended=False)
    while run.has_new_sources and not run.jobs.stop.is_set():
        project = open_project()
        nodes = [find_node(project.plan, key) for key in keys]
        run, reached = launching.run_through_doit(project, keys, unattended=False)
    asked = [with_history(project, progress_of(project, node)) for node in nodes]
    stops = stops_of(project.layout, [*reached, *asked], run.troubles)
    failed = bool(run.setbacks) and not all(each.is_closed for each in asked)
    for key, stop in stops.items():  # a dependency may be what holds them
        is_held = stop.state == "deferred" or (stop.state == "rejected" and not expects_block)
        failed |= stop.is_failure or is_held
        if key not in keys and stop.state not in ("closed", "pending"):
            echo(entry([key], stop))
    for progress in asked:
        if held.get(progress.node.key) != (stop := stops[progress.node.key]):
            echo(outcome(project, progress, stop))
    raise SystemExit(1 if failed else 0)

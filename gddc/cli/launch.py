from collections.abc import Sequence

import click

from gddc.cli.opening import open_project
from gddc.cli.options import complete_node, person
from gddc.cli.output import echo
from gddc.model.plan import PlannedNode
from gddc.runtime import launch as launching
from gddc.state.activity import condition
from gddc.state.project import Project, find_node
from gddc.state.steps import Stop
from gddc.state.survey import look, with_history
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
        if stops := launching.obstacles(project, node):
            held[node.key] = stops[0]
            echo("\n".join(entry([node.key], stop) for stop in stops))
    run, _ = launching.run_through_doit(project, [node.key for node in nodes], sums_up=False)
    troubles = run.troubles
    failed = False
    for node in nodes:
        standing = with_history(project, look(project, node))
        stop = (
            Stop("waiting", None, troubles[node.key])
            if node.key in troubles
            else condition(project.layout, standing)
        )
        if held.get(node.key) != stop:
            echo(outcome(project, standing, stop))
        is_stuck = stop.state in ("parked", "rolled-back", "deferred") or (
            stop.state == "rejected" and not expects_block
        )
        failed |= is_stuck or (stop.state == "waiting" and stop.gate in ("g0", None))
    raise SystemExit(1 if failed else 0)

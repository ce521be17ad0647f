"""A person's park of a node."""

from gddc.host.jobs import Jobs
from gddc.model.plan import PlannedNode
from gddc.state.decide.replies import park_rows
from gddc.state.query.progress import progress_of_open
from gddc.state.query.project import Project


def park(project: Project, node: PlannedNode, reason: str) -> None:
    progress = progress_of_open(project, node)
    project.ledger.append_all(park_rows(progress, reason))
    for unit in progress.active_units:
        Jobs(project.layout).end(unit.node.subject)

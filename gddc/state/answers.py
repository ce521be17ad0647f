"""Records what a person decides. Every way of deciding comes through here."""

from contextlib import suppress

from gddc.model.errors import UsageError
from gddc.model.plan import PlannedNode
from gddc.state.decide.facts import Progress
from gddc.state.decide.replies import Reply, Rows, reply_rows, zones_rows
from gddc.state.ledger.storage import OvertakenError
from gddc.state.query.documents import ProjectDocuments
from gddc.state.query.progress import progress_of, progress_of_open
from gddc.state.query.project import Project


def record_reply(project: Project, node: PlannedNode | None, reply: Reply) -> None:
    """Records a person's reply. Only one about the red zones may come with no node."""
    if reply.gate == "zones":
        project.ledger.append_all(zones_rows(project.plan, node, reply))
    elif node is None:
        raise UsageError(f"name the node whose {reply.gate} this is about")
    else:
        progress = progress_of_open(project, node)
        record(project, progress, reply_rows(progress, reply, ProjectDocuments(project)))


def record(project: Project, progress: Progress, rows: Rows) -> None:
    """Appends a person's rows unless the node has moved, and then what follows from them."""
    key = progress.node.key
    assumed = [(key, event) for event in progress.unrecorded]
    project.ledger.append_all([*assumed, *rows], after={key: progress.recorded})
    now = progress_of(project, progress.node)
    if now.unrecorded:
        with suppress(OvertakenError):  # a run got there first
            project.ledger.append(key, *now.unrecorded, after=now.recorded)

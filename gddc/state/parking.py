"""A person's park of a node, and its end."""

from gddc.host.jobs import Jobs
from gddc.model.plan import PlannedNode
from gddc.state.decide.facts import Progress
from gddc.state.ledger import events as ev
from gddc.state.query.progress import progress_of_open
from gddc.state.query.project import Project


def park(project: Project, node: PlannedNode, reason: str) -> None:
    progress = progress_of_open(project, node)
    gate = progress.step.gate or next(iter(progress.facts.gates), "build")
    units = [progress, *(variant for variant in progress.facts.variants if variant.can_move)]
    rows: list[tuple[str, ev.Event]] = []
    for unit in units:
        rows += [(unit.node.subject, ev.Opened.of(progress.node))] * (
            not unit.history.opened.contract
        )
        rows += [(unit.node.subject, e) for e in unit.unrecorded if isinstance(e, ev.Opened)]
        rows.append((unit.node.subject, ev.Parked(gate, reason)))
    project.ledger.append_all(rows)
    for unit in units:
        Jobs(project.layout).end(unit.node.subject)


def relaunch_rows(progress: Progress, by: str) -> list[tuple[str, ev.Event]]:
    units = (progress, *progress.facts.variants)
    return [(unit.node.subject, ev.Relaunched(by)) for unit in units if unit.history.attempt.parked]

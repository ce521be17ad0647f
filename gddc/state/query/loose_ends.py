"""Where the graph and the ledger have come apart: edited closed nodes, and work with no node."""

from collections.abc import Iterable

from gddc.model.base import Frozen
from gddc.model.node import branch_of, split_subject, variant_id
from gddc.model.plan import PlannedNode
from gddc.state.ledger import events as ev
from gddc.state.query.progress import history_of
from gddc.state.query.project import Project
from gddc.state.query.work_repo import WorkRepo


class Unowned(Frozen):
    node: str
    branch: str
    calls: int
    worktree: str = ""
    """Set if its last call was never collected, so that the edits are only there."""


def edited_since_closing(project: Project, closed: Iterable[PlannedNode]) -> set[str]:
    nodes = [node for node in closed if node.status != "complete" and node.type == "capability"]
    opened = dict(project.ledger.of_kind(ev.Opened)) if nodes else {}
    return {n.key for n in nodes if n.key in opened and opened[n.key].contract != n.contract}


def unowned_work(project: Project) -> list[Unowned]:
    """Paid work whose node has left the graph, for as long as its branch exists."""
    ledger, plan = project.ledger, project.plan
    left = [
        key for key in ledger.subjects(ev.CallStarted) if split_subject(key)[0] not in plan.nodes
    ]
    if not left or project.objection_to_sources():  # another branch may lack the node
        return []
    closed = ledger.closed()
    repos = project.work_repos()
    still_open = sorted(each for each in left if split_subject(each)[0] not in closed)
    return [found for each in still_open if (found := _work_of(project, repos, each))]


def _work_of(project: Project, repos: list[WorkRepo], subject: str) -> Unowned | None:
    history, (key, variant) = history_of(project, subject), split_subject(subject)
    if history.work.head is None or history.main.final:
        return None
    name = history.opened.work_name or key.partition("/")[2]
    name = variant_id(name, variant) if variant else name
    for work in repos:
        if work.repo.tip(branch_of(name)) and work.repo.has(history.work.head.commit):
            calls = len(history.calls.ended) + bool(history.calls.running)
            worktree = str(work.folder / name) if history.calls.running else ""
            return Unowned(key, branch_of(name), calls, worktree)
    return None

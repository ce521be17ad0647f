"""Keeps what the ledger's rows name from git's housekeeping.

Each object of an open node has a ref under refs/gddc/, against `git gc`, and each receipt artifact
has a copy in the store, against `git clean`.
"""

from collections.abc import Iterable, Iterator

from gddc.model.base import digest
from gddc.model.plan import PlannedNode
from gddc.runtime.branch import changelog
from gddc.state.decide.facts import Facts
from gddc.state.ledger import events as ev
from gddc.state.query.project import Project


def secure(project: Project, node: PlannedNode, events: Iterable[ev.Event]) -> None:
    """Keeps all that these rows name. Call it before they are written."""
    objects: list[str] = []
    for event in events:
        objects += _objects_of(event)
        if isinstance(event, ev.CallEnded | ev.Submitted | ev.Delivered):
            project.layout.keep_artifacts(node.subject, event.job, event.artifacts)
    if objects:
        hold(project, node, objects)


def secure_head(project: Project, facts: Facts) -> None:
    """Makes up for refs that are missing, as in a ledger that came from another clone."""
    head = facts.history.work.head
    if head and (repo := project.work_repo(facts.node.graph).repo).has(head.commit):
        if not repo.has(head.landing):
            changelog.with_line(repo, head.tree, head.changelog)
        hold(project, facts.node, _objects_of_head(head))


def hold(project: Project, node: PlannedNode, objects: Iterable[str]) -> None:
    repo, folder = project.work_repo(node.graph).repo, _folder(project, node)
    loose = (oid for oid in objects if not repo.has(folder + oid))
    repo.update_refs({folder + oid: oid for oid in loose if repo.has(oid)})


def let_go(project: Project, node: PlannedNode) -> None:
    """Drops the refs of a node that has closed. Main and its branch have what is still needed."""
    if work := project.find_work_repo(node.graph):
        folders = (_folder(project, each) for each in node.units)
        work.repo.update_refs(dict.fromkeys(work.repo.refs(*folders)))


def _folder(project: Project, node: PlannedNode) -> str:
    """Where the node's refs are. Several roots may work on one repo."""
    owner = digest(project.work_repo(node.graph).subject, node.subject)
    return f"refs/gddc/{node.id}-{owner[:10]}/"


def _objects_of(event: ev.Event) -> Iterator[str]:
    match event:
        case ev.Round() | ev.Moved() | ev.MergedOutside():
            yield from _objects_of_head(event.head)
        case ev.Conflicted():
            yield from _objects_of_head(event.marked)
        case ev.Landing() | ev.Proposing():
            yield from (event.commit, *_objects_of_head(event.head))
        case ev.Reverting():
            yield event.commit
        case ev.Stacked():
            yield event.base
        case ev.LeftMain() if event.revert:
            yield event.revert


def _objects_of_head(head: ev.Head) -> list[str]:
    """The commit holds its own tree."""
    return [head.commit, head.base, *[head.landing] * (head.landing != head.tree), *head.originals]

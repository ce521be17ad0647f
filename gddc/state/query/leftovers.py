"""Finds what nodes that are closed, or gone from the graph, have left behind."""

from collections.abc import Collection

from gddc.model.base import Frozen
from gddc.model.node import split_subject, variant_id
from gddc.state.ledger import events as ev
from gddc.state.query.departures import is_in
from gddc.state.query.progress import ProgressReader, history_of
from gddc.state.query.project import Project
from gddc.state.query.work_repo import WorkRepo


class Former(Frozen):
    """A node or a variant that no run will move."""

    key: str
    subject: str
    slug: str


def formers(project: Project, work: WorkRepo, slugs: Collection[str] | None = None) -> list[Former]:
    """Those that worked in this repo, under one of these names or any, that no open node has."""
    if project.objection_to_sources():  # main may have a node that this branch lacks
        return []
    ledger, plan, reader = project.ledger, project.plan, ProgressReader(project)
    names = {key: row.work_name for key, row in ledger.of_kind(ev.Opened) if row.work_name}
    elsewhere = {
        graph
        for graph in plan.graphs
        if (other := project.find_work_repo(graph)) is None or other.subject != work.subject
    }
    known = {unit.subject for node in plan.nodes.values() for unit in node.units}
    found, in_use = [], set()
    for subject in sorted(known | ledger.subjects(ev.Opened, ev.CallStarted)):
        key, variant = split_subject(subject)
        graph, _, node_id = key.partition("/")
        slug = names.get(subject) or names.get(key) or node_id
        slug = variant_id(slug, variant) if variant else slug
        if graph in elsewhere or (slugs is not None and slug not in slugs):
            continue
        if key in plan.nodes and not reader.is_closed(plan.nodes[key]):
            in_use.add(slug)
        else:
            found.append(Former(key, subject, slug))
    return [each for each in found if each.slug not in in_use]


def has_uncollected_call(project: Project, former: Former) -> bool:
    """Its checkout then has paid work, which the node takes up if it comes back to the graph."""
    is_gone = former.key not in project.plan.nodes
    return is_gone and history_of(project, former.subject).calls.running is not None


def is_on_main(work: WorkRepo, key: str, tip: str) -> bool:
    """Whether all the work up to this tip of a node's branch has landed. Only git is asked."""
    repo, log = work.repo, work.log()
    if log is None:
        return False
    landed = log.landings[key][-1:] if log.has(key) else []
    return any(repo.tree_of(commit) == repo.tree_of(tip) for commit in landed) or any(
        (base := repo.merge_base(commit, tip)) and (base == tip or is_in(repo, base, tip, commit))
        for commit in (*landed, log.tip)
    )

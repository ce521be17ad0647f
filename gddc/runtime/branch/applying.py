"""Applies a node's work to a tree: for a move onto main, for a stack, and for a candidate."""

from collections.abc import Iterator
from functools import partial

from gddc.host.both_added.applying import Applied, apply_work
from gddc.runtime.branch import changelog
from gddc.state.decide.facts import Facts
from gddc.state.query.departures import work_in
from gddc.state.query.progress import history_of, progress_of
from gddc.state.query.project import Project

_MOST_REVERTS = 20


def work_on(project: Project, facts: Facts, onto: str) -> Applied:
    """The tree with the node's work, and with what of it has been taken off main."""
    repo, past, head = project.work_repo(facts.node.graph).repo, facts.history.main, facts.head
    changes, is_spike = [], facts.node.kind == "Spike"
    if revert := past.revert:
        before = changelog.without_edits(repo, f"{revert}^", revert, facts.changelog)
        changes.append((revert, before))
    if not is_spike:  # whose code never left its branch
        changes += filter(None, (work_in(repo, facts.node, landing) for landing in past.lost))
    landed = "" if is_spike and past.lost else past.landed_work
    changes.append((landed if landed and repo.has(landed) else head.base, head.commit))
    tree, conflicts, both_added = onto, set[str](), set[str]()
    for old, new in changes:
        applied = apply_work(
            repo, old, new, onto=tree, withdrawn=partial(_withdrawn, project, facts)
        )
        tree = applied.tree
        conflicts.update(applied.conflicts)
        both_added.update(applied.both_added)
    return Applied(tree, tuple(sorted(conflicts)), tuple(sorted(both_added)))


def _withdrawn(project: Project, facts: Facts) -> Iterator[tuple[str, str]]:
    """The changes that its base may hold, and that have been blocked or reverted since."""
    work = project.work_repo(facts.node.graph)
    for key in facts.history.work.built_on:
        node, head = project.plan.nodes.get(key), history_of(project, key).work.head
        is_dropped = node is None or progress_of(project, node).cause == "blocked"
        if head and is_dropped and work.repo.has(head.commit):
            yield head.base, head.commit
    log = work.log()
    for commit in list(log.undone if log else ())[:_MOST_REVERTS]:
        if work.repo.has(f"{commit}^"):
            yield f"{commit}^", commit

"""The scenarios that a node's branch holds."""

from gddc.host import trees
from gddc.host.repo import Repo
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.patterns import matches, pattern
from gddc.model.plan import Gate, PlannedNode
from gddc.model.rules import Acceptance
from gddc.model.text import some
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Decision, Inspect, wait
from gddc.state.ledger.events import Inspected
from gddc.state.query.project import Project


def inspect(
    repo: Repo, node: PlannedNode, acceptance: Acceptance, base: str, tip: str, key: str = ""
) -> Inspected:
    """The digest covers what the branch changes and what the node names outright.

    Other scenarios that its patterns match come from main, and may change without a new approval.
    """
    present = trees.listing(repo, tip, acceptance.dir, recursive=True)
    changed = [c.path for c in trees.changes(repo, base, tip) if acceptance.is_scenario(c.path)]
    named = [text for text in node.features if pattern(text).is_literal]
    content = [(path, present.get(path)) for path in sorted({*changed, *named})]
    planned = [p for p in present if acceptance.is_scenario(p) and matches(node.features, p)]
    files = tuple(path for path in planned if path in changed or path in named) or tuple(planned)
    unplanned = tuple(path for path in changed if not matches(node.features, path))
    return Inspected(key, digest(content), files, unplanned)


def scenarios_on_branch(project: Project, facts: Facts) -> Inspected:
    node = facts.node
    work = project.work_repo(node.graph)
    base = facts.tip and work.repo.merge_base(work.main_tip(), facts.tip)
    found = (
        inspect(work.repo, node, facts.rules.acceptance, base, facts.tip)
        if facts.tip and base
        else None
    )
    if not found or not found.files:
        switch = f"git switch {'' if facts.tip else '-c '}{node.branch}"
        raise GddcError(
            f"{node.branch} has no scenario yet. Run `{switch}`, and commit {some(node.features)}."
        )
    return found


def upkeep(facts: Facts, gate: Gate) -> Decision:
    """Keeps the list of scenarios current, and stops at one that the plan lacks."""
    history = facts.history
    if (
        not history.work.head
        or not (facts.node.features or history.work.has_persons_commit)
        or facts.node.kind == "Spike"
    ):
        return None
    if not history.work.inspected or history.work.inspected.key != inspection_key(facts):
        return Inspect(gate, inspection_key(facts))
    if unplanned := history.work.inspected.unplanned:
        reason = (
            f"{facts.node.branch} has a scenario that the plan lacks. Add {some(unplanned)} to "
            f"`paths` in {facts.node.file}"
        )
        return wait(gate, reason, f"gddc launch {facts.node.key}")
    return None


def inspection_key(facts: Facts) -> str:
    return digest(facts.history.work.touched, facts.node.features, facts.rules.acceptance.dir)

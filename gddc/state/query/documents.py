"""Reads what a person approves: a node's scenarios from its branch, and its plan."""

from gddc.host import trees
from gddc.host.plan_store import contract_of
from gddc.host.repo import Repo
from gddc.model.base import digest
from gddc.model.errors import GddcError
from gddc.model.node import Contract
from gddc.model.patterns import matches, pattern
from gddc.model.plan import PlannedNode
from gddc.model.rules import Acceptance
from gddc.model.text import decode, some
from gddc.state.decide.facts import Facts
from gddc.state.ledger.events import Inspected
from gddc.state.query.project import Project


def inspect(
    repo: Repo, node: PlannedNode, acceptance: Acceptance, base: str, tip: str, key: str = ""
) -> Inspected:
    """Lists the scenarios. Their digest covers what the branch changes or the node names outright.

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


class ProjectDocuments:
    """The `Documents` of a real project."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def contract(self, facts: Facts) -> Contract:
        return contract_of(self._project.layout, facts.node)

    def scenarios(self, facts: Facts) -> Inspected:
        node, tip, work = facts.node, facts.tip, self._project.work_repo(facts.node.graph)
        base = tip and work.repo.merge_base(work.main_tip(), tip)
        found = (
            inspect(work.repo, node, facts.rules.acceptance, base, tip) if tip and base else None
        )
        if not found or not found.files:
            switch = f"git switch {'' if tip else '-c '}{node.branch}"
            raise GddcError(
                f"{node.branch} has no scenario yet. Run `{switch}`, and commit "
                f"{some(node.features)}."
            )
        return found

    def on_branch(self, facts: Facts, path: str) -> str:
        repo = self._project.work_repo(facts.node.graph).repo
        return decode(trees.read_path(repo, facts.tip or "", path), "replace")

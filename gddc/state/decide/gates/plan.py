"""plan: a person has approved the node's `plan`."""

from gddc.host.plan_store import contract_of
from gddc.model.errors import GddcError
from gddc.model.text import indented
from gddc.state.decide.approvals import unless_approved
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Approval, Definition
from gddc.state.decide.steps import Decision, wait
from gddc.state.query.project import Project


def _decide(facts: Facts) -> Decision:
    if not facts.node.has_plan:
        reason = (
            f"a {facts.recipe.risk.color} node needs a `plan` in {facts.node.file}. Write it first"
        )
        return wait("plan", reason, f"gddc gate plan ok {facts.node.key}")
    answer = facts.history.answers.given.get(("plan", facts.node.contract))
    return unless_approved(
        "plan", answer, f"the plan in {facts.node.file}", f"gddc gate plan ok {facts.node.key}"
    )


def _subject(_project: Project, facts: Facts) -> str:
    if not facts.node.has_plan:
        raise GddcError(f"{facts.node.file} has no `plan` to approve. Write it there.")
    return facts.node.contract


def _page(project: Project, facts: Facts) -> str:
    return indented(contract_of(project.layout, facts.node).plan, "  ")


GATE = Definition(
    lambda case: case.risk.human_plan, _decide, approval=Approval("plan", "Plan", _subject, _page)
)

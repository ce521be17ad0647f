"""plan: a person has approved the node's `plan`."""

from gddc.model.errors import GddcError
from gddc.model.text import indented
from gddc.state.decide.approvals import unless_approved
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Approval, Definition, Documents
from gddc.state.decide.steps import Decision
from gddc.state.decide.stops import Remedy, Stop


def _decide(facts: Facts) -> Decision:
    node, remedy = facts.node, Remedy("gate", facts.node.key, "plan")
    if not node.has_plan:
        reason = f"a {facts.recipe.risk.color} node needs a `plan` in {node.file}. Write it first"
        return Stop("persons-work", "plan", reason, remedy)
    answer = facts.history.answers.given.get(("plan", node.contract))
    return unless_approved("plan", answer, f"the plan in {node.file}", remedy)


def _subject(_documents: Documents, facts: Facts) -> str:
    if not facts.node.has_plan:
        raise GddcError(f"{facts.node.file} has no `plan` to approve. Write it there.")
    return facts.node.contract


def _page(documents: Documents, facts: Facts) -> str:
    return indented(documents.contract(facts).plan, "  ")


GATE = Definition(
    lambda case: case.risk.human_plan, _decide, approval=Approval("plan", "Plan", _subject, _page)
)

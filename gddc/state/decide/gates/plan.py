"""plan: a person has approved the node's `plan`."""

from gddc.host.plan_store import contract_of
from gddc.model.errors import GddcError
from gddc.model.text import indented
from gddc.state.decide.approvals import unless_approved
from gddc.state.decide.facts import Situation
from gddc.state.decide.gate import Approval, Definition
from gddc.state.decide.steps import Decision, wait
from gddc.state.query.project import Project


def _decide(s: Situation) -> Decision:
    if not s.node.has_plan:
        reason = f"a {s.recipe.risk.color} node needs a `plan` in {s.node.file}. Write it first"
        return wait("plan", reason, f"gddc gate plan ok {s.node.key}")
    answer = s.history.answers.get(("plan", s.node.contract))
    return unless_approved(
        "plan", answer, f"the plan in {s.node.file}", f"gddc gate plan ok {s.node.key}"
    )


def _subject(_project: Project, s: Situation) -> str:
    if not s.node.has_plan:
        raise GddcError(f"{s.node.file} has no `plan` to approve. Write it there.")
    return s.node.contract


def _page(project: Project, s: Situation) -> str:
    return indented(contract_of(project.layout, s.node).plan, "  ")


GATE = Definition(
    lambda case: case.risk.human_plan, _decide, approval=Approval("plan", "Plan", _subject, _page)
)

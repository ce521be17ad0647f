"""g1: a person has approved the scenarios on the branch."""

from gddc.host import trees
from gddc.model.text import decode, indented, printable
from gddc.state.decide.approvals import unless_approved
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Approval, Definition
from gddc.state.decide.steps import Decision
from gddc.state.query.project import Project
from gddc.state.query.scenarios import inspection_key, scenarios_on_branch


def _decide(facts: Facts) -> Decision:
    """Whether the scenarios are still the approved ones is known once they are inspected."""
    answers, seen = facts.history.answers.given, facts.history.work.inspected
    if seen and seen.key == inspection_key(facts) and facts.tip == facts.head.commit:
        answer = answers.get(("g1", seen.digest))
    elif facts.tip and any(a.gate == "g1" and a.answer == "accept" for a in answers.values()):
        return None
    else:
        answer = None
    return unless_approved(
        "g1", answer, f"the scenarios on {facts.node.branch}", f"gddc gate G1 ok {facts.node.key}"
    )


def _page(project: Project, facts: Facts) -> str:
    repo, pages = project.work_repo(facts.node.graph).repo, []
    for path in scenarios_on_branch(project, facts).files:
        kind = (
            "Hidden example" if path.startswith(f"{facts.rules.acceptance.hidden}/") else "Scenario"
        )
        text = decode(trees.read_path(repo, facts.tip or "", path), "replace")
        pages.append(f"{kind}: {printable(path)}\n{indented(text, '  ')}\n")
    return "\n".join(pages)


GATE = Definition(
    lambda case: case.risk.g1,
    _decide,
    approval=Approval(
        "G1", "Scenarios", lambda project, facts: scenarios_on_branch(project, facts).digest, _page
    ),
)

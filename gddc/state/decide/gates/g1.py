"""g1: a person has approved the scenarios on the branch."""

from gddc.host import trees
from gddc.model.text import decode, indented, printable
from gddc.state.decide.approvals import unless_approved
from gddc.state.decide.facts import Situation
from gddc.state.decide.gate import Approval, Definition
from gddc.state.decide.steps import Decision
from gddc.state.query.project import Project
from gddc.state.query.scenarios import inspection_key, scenarios_on_branch


def _decide(s: Situation) -> Decision:
    """Whether the scenarios are still the approved ones is known once they are inspected."""
    answers, seen = s.history.answers, s.history.inspected
    if seen and seen.key == inspection_key(s) and s.tip == s.head.commit:
        answer = answers.get(("g1", seen.digest))
    elif s.tip and any(a.gate == "g1" and a.answer == "accept" for a in answers.values()):
        return None
    else:
        answer = None
    return unless_approved(
        "g1", answer, f"the scenarios on {s.node.branch}", f"gddc gate G1 ok {s.node.key}"
    )


def _page(project: Project, s: Situation) -> str:
    repo, pages = project.work_repo(s.node.graph).repo, []
    for path in scenarios_on_branch(project, s).files:
        kind = "Hidden example" if path.startswith(f"{s.rules.acceptance.hidden}/") else "Scenario"
        text = decode(trees.read_path(repo, s.tip or "", path), "replace")
        pages.append(f"{kind}: {printable(path)}\n{indented(text, '  ')}\n")
    return "\n".join(pages)


GATE = Definition(
    lambda case: case.risk.g1,
    _decide,
    approval=Approval(
        "G1", "Scenarios", lambda project, s: scenarios_on_branch(project, s).digest, _page
    ),
)

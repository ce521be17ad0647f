"""g1: a person has approved the scenarios on the branch."""

from gddc.model.text import indented, printable
from gddc.state.decide.approvals import unless_approved
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Approval, Definition, Documents
from gddc.state.decide.scenarios import inspection_key
from gddc.state.decide.steps import Decision
from gddc.state.decide.stops import Remedy


def _decide(facts: Facts) -> Decision:
    """Whether the scenarios are still the approved ones is known once they are inspected."""
    answers, seen = facts.history.answers.given, facts.history.work.inspected
    if seen and seen.key == inspection_key(facts) and facts.tip == facts.head.commit:
        answer = answers.get(("g1", seen.digest))
    elif facts.tip and any(a.gate == "g1" and a.answer == "accept" for a in answers.values()):
        return None
    else:
        answer = None
    remedy = Remedy("gate", facts.node.key, "G1")
    return unless_approved("g1", answer, f"the scenarios on {facts.node.branch}", remedy)


def _page(documents: Documents, facts: Facts) -> str:
    pages, hidden = [], f"{facts.rules.acceptance.hidden}/"
    for path in documents.scenarios(facts).files:
        kind = "Hidden example" if path.startswith(hidden) else "Scenario"
        text = documents.on_branch(facts, path)
        pages.append(f"{kind}: {printable(path)}\n{indented(text, '  ')}\n")
    return "\n".join(pages)


GATE = Definition(
    lambda case: case.risk.g1,
    _decide,
    approval=Approval(
        "G1", "Scenarios", lambda documents, facts: documents.scenarios(facts).digest, _page
    ),
)

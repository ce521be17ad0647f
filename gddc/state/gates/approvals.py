"""The gates that a person opens before any work: zones, g1 and plan."""

from gddc.model.base import digest
from gddc.model.plan import Gate
from gddc.model.text import some
from gddc.state.events import Answered
from gddc.state.situation import Situation
from gddc.state.steps import Decision, Inspect, Stop, wait


def zones(s: Situation) -> Stop | None:
    if not s.recipe.zones:
        return None
    return _approval("zones", s.zones, "the red zones", "gddc gate zones ok")


def plan(s: Situation) -> Decision:
    if not s.node.has_plan:
        return wait("plan", f"a {s.recipe.risk.color} node needs a `plan` in {s.node.file}")
    answer = s.history.answers.get(("plan", s.node.contract))
    return _approval(
        "plan", answer, f"the plan in {s.node.file}", f"gddc gate plan ok {s.node.key}"
    )


def g1(s: Situation) -> Decision:
    """Whether the scenarios are still the approved ones is known once they are inspected."""
    answers, seen = s.history.answers, s.history.inspected
    if seen and seen.key == _inspection(s) and s.tip == s.head.commit:
        answer = answers.get(("g1", seen.digest))
    elif s.tip and any(a.gate == "g1" and a.answer == "accept" for a in answers.values()):
        return None
    else:
        answer = None
    return _approval(
        "g1", answer, f"the scenarios on {s.node.branch}", f"gddc gate G1 ok {s.node.key}"
    )


def scenarios(s: Situation, gate: Gate) -> Decision:
    """Keeps the list of scenarios current, and stops at one that the plan lacks."""
    history = s.history
    if not history.head or not (s.node.features or history.by_person) or s.node.kind == "Spike":
        return None
    if not history.inspected or history.inspected.key != _inspection(s):
        return Inspect(gate, _inspection(s))
    if unplanned := history.inspected.unplanned:
        reason = (
            f"{s.node.branch} has a scenario that the plan lacks. Add {some(unplanned)} to "
            f"`paths` in {s.node.file}"
        )
        return wait(gate, reason)
    return None


def _inspection(s: Situation) -> str:
    return digest(s.history.touched, s.node.features, s.rules.acceptance.dir)


def _approval(gate: Gate, answer: Answered | None, what: str, command: str) -> Stop | None:
    if answer is None:
        return wait(gate, f"a person must approve {what}", command)
    if answer.answer != "accept":
        note = f": {answer.note}" if answer.note else ""
        return wait(gate, f"{answer.by} asked for changes to {what}{note}", command)
    return None

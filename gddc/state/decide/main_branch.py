"""What main is owed after an answer or a landing: a revert, or a push."""

from gddc.model.plan import Gate, PlannedNode
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Decision, Push, Record, Revert
from gddc.state.decide.stops import Remedy, Stop


def taken_back(facts: Facts) -> Decision:
    """Takes a blocked or rolled-back node off main, and then holds it until a retry."""
    history = facts.history
    if rolled_back := history.release.rolled_back:
        stop = Stop("failed-release", "release", rolled_back.reason, _next_answer(facts.node))
    elif history.answers.given and (answer := facts.answer) and answer.answer == "block":
        reason = f"blocked by {answer.by}{answer.note and f': {answer.note}'}"
        stop = Stop("blocked", "human-review", reason, _next_answer(facts.node))
    else:
        return None
    assert stop.gate
    if history.main.landings:
        return Record(facts.departure.row) if facts.departure else Revert(stop.gate)
    return push_if_due(facts, stop.gate) or stop


def _next_answer(node: PlannedNode) -> Remedy:
    if node.type != "capability":  # it has nothing to build again
        return Remedy("review", node.key, "accept")
    return Remedy("review", node.key, "retry", note="...")


def left_main(facts: Facts) -> Stop | None:
    """Stops a node whose landing is gone. Only a retry records that, since main may get it back."""
    if facts.departure is None:
        return None
    reason = (
        f"{facts.departure.reason}. A retry brings its work back. To go on without it, set "
        f"`status: complete` in {facts.node.file}"
    )
    return Stop("left-main", "merge", reason, Remedy("review", facts.node.key, "retry"))


def push_if_due(facts: Facts, gate: Gate) -> Decision:
    return Push(gate) if facts.rules.push_main and facts.history.main.unpushed else None

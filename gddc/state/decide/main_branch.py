"""What main is owed after an answer or a landing: a revert, or a push."""

from gddc.model.plan import Gate
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Decision, Push, Record, Revert, Stop


def taken_back(facts: Facts) -> Decision:
    """A blocked or rolled-back node leaves main, and then stays as it is until a retry."""
    if facts.history.release.rolled_back:
        stop = Stop(
            "rolled-back", "release", facts.history.release.rolled_back.reason, _next_answer(facts)
        )
    elif facts.history.answers.given and (answer := facts.answer) and answer.answer == "block":
        note = f": {answer.note}" if answer.note else ""
        stop = Stop(
            "rejected", "human-review", f"blocked by {answer.by}{note}", _next_answer(facts)
        )
    else:
        return None
    assert stop.gate
    if facts.history.main.landings:
        return Record(facts.departure.row) if facts.departure else Revert(stop.gate)
    return push_if_due(facts, stop.gate) or stop


def _next_answer(facts: Facts) -> str:
    """A milestone has nothing to build again."""
    answer = 'retry --note "..."' if facts.node.type == "capability" else "accept"
    return f"gddc review {facts.node.key} {answer}"


def left_main(facts: Facts) -> Stop | None:
    """It is not recorded until the retry, so the node is as it was if main gets it back."""
    if facts.departure is None:
        return None
    reason = (
        f"{facts.departure.reason}. A retry brings its work back. To go on without it, set "
        f"`status: complete` in {facts.node.file}"
    )
    return Stop("rolled-back", "merge", reason, f"gddc review {facts.node.key} retry")


def push_if_due(facts: Facts, gate: Gate) -> Decision:
    return Push(gate) if facts.rules.push_main and facts.history.main.unpushed else None

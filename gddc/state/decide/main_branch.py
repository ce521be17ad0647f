"""What main is owed after an answer or a landing: a revert, or a push."""

from gddc.model.plan import Gate
from gddc.state.decide.facts import Situation
from gddc.state.decide.steps import Decision, Push, Record, Revert, Stop


def taken_back(s: Situation) -> Decision:
    """A blocked or rolled-back node leaves main, and then stays as it is until a retry."""
    if s.history.rolled_back:
        stop = Stop("rolled-back", "release", s.history.rolled_back.reason, _next_answer(s))
    elif s.history.answers and (answer := s.answer) and answer.answer == "block":
        note = f": {answer.note}" if answer.note else ""
        stop = Stop("rejected", "human-review", f"blocked by {answer.by}{note}", _next_answer(s))
    else:
        return None
    assert stop.gate
    if s.history.on_main:
        return Record(s.departure.row) if s.departure else Revert(stop.gate)
    return push_if_due(s, stop.gate) or stop


def _next_answer(s: Situation) -> str:
    """A milestone has nothing to build again."""
    answer = 'retry --note "..."' if s.node.type == "capability" else "accept"
    return f"gddc review {s.node.key} {answer}"


def left_main(s: Situation) -> Stop | None:
    """It is not recorded until the retry, so the node is as it was if main gets it back."""
    if s.departure is None:
        return None
    reason = (
        f"{s.departure.reason}. A retry brings its work back. To go on without it, set "
        f"`status: complete` in {s.node.file}"
    )
    return Stop("rolled-back", "merge", reason, f"gddc review {s.node.key} retry")


def push_if_due(s: Situation, gate: Gate) -> Decision:
    return Push(gate) if s.rules.push_main and s.history.unpushed else None

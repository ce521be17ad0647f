"""What main is owed after an answer or a landing: a revert, or a push."""

from gddc.model.plan import Gate
from gddc.state.situation import Situation
from gddc.state.steps import Decision, Push, Revert, Stop


def taken_back(s: Situation) -> Decision:
    """A blocked or rolled-back node leaves main, and then stays as it is until a retry."""
    retry = f'gddc review {s.node.key} retry --note "..."'
    if s.history.rolled_back:
        stop = Stop("rolled-back", "release", s.history.rolled_back.reason, retry)
    elif s.history.answers and (answer := s.answer) and answer.answer == "block":
        note = f": {answer.note}" if answer.note else ""
        stop = Stop("rejected", "human-review", f"blocked by {answer.by}{note}", retry)
    else:
        return None
    assert stop.gate
    return Revert(stop.gate) if s.history.on_main else push_if_due(s, stop.gate) or stop


def push_if_due(s: Situation, gate: Gate) -> Decision:
    return Push(gate) if s.rules.push_main and s.history.unpushed else None

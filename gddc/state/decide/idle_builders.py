"""What follows when a Builder's build round changes nothing: its owner hears what it said."""

from gddc.model.plan import Gate
from gddc.state.decide.facts import Facts
from gddc.state.decide.gates.human_review import replaced_unanswered
from gddc.state.decide.github.issue_agents import before_closing
from gddc.state.decide.steps import Decision, Record
from gddc.state.decide.stops import Remedy, Stop
from gddc.state.ledger import events as ev


def with_no_work(facts: Facts) -> Decision:
    """An `accept` closes the node with no commit."""
    if not has_no_work(facts):
        return None
    if facts.is_accepted:
        return before_closing(facts.history.issue) or Record(ev.Closed())
    return _to_its_owner(facts, "g2", "its Builder changed nothing")


def has_no_work(facts: Facts) -> bool:
    history = facts.history
    if not history.attempt.built_nothing:
        return False
    return facts.head.is_empty and not (facts.head.faults or history.main.landings)


def may_be_accepted(facts: Facts, stop: Stop) -> bool:
    """Work that is red has a receipt only so that its Builder is heard."""
    return not stop.short_of or has_no_work(facts)


def has_never_built(facts: Facts) -> bool:
    """Whether the work is all test mode's, or a person's."""
    calls = (call for call in facts.history.calls.ended if call.how != "unavailable")
    builds = (call for call in calls if call.role in ("builder-build", "builder-spike"))
    return bool(facts.history.attempt.built_nothing) and all(c.changed_nothing for c in builds)


def with_red_work(facts: Facts, red: ev.Checked) -> Decision:
    return _to_its_owner(facts, red.gate, f"its Builder changed nothing, and `{red.name}` is red")


def _to_its_owner(facts: Facts, gate: Gate, reason: str) -> Decision:
    call = facts.history.attempt.built_nothing
    assert call
    if facts.node.variant:
        return Record(ev.Parked(gate, reason, call.result.words))
    if facts.history.answers.last_receipt != facts.receipt:
        return Record(ev.ReceiptIssued(facts.receipt))
    named = facts.receipt if replaced_unanswered(facts) else ""
    remedy = Remedy("review", facts.node.key, "retry", receipt=named, note="...")
    return Stop("receipt", "human-review", reason, remedy, short_of=gate)

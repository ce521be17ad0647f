"""When a node joins the train, and when the train lets it go on to its receipt."""

from gddc.model.plan import Gate
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Decision, Record, Ride
from gddc.state.ledger import events as ev

TRAIN_GATES: tuple[Gate, ...] = ("pre", "human-review", "merge")
"""Those that a node meets in the train."""


def boarding(facts: Facts, gate: Gate) -> Decision:
    """What the train asks before this gate. A Spike joins only once it is accepted."""
    history = facts.history
    if gate not in TRAIN_GATES or (facts.node.kind == "Spike" and gate != "merge"):
        return None
    if "merge" not in facts.gates or history.main.landed_round == history.work.rounds:
        return None
    if not history.seat.has_place:
        return Record(ev.Joined())
    cleared = history.answers.last_receipt if history.seat.cleared is None else history.seat.cleared
    is_due = needs_an_answer(facts) and cleared != facts.receipt and not facts.is_accepted
    return Ride(gate) if is_due else None


def needs_an_answer(facts: Facts) -> bool:
    """Whether a person must accept it before it lands."""
    return "human-review" in facts.gates[: facts.gates.index("merge")]

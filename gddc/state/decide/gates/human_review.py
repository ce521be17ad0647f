"""human-review: a person has accepted the receipt."""

from gddc.model.text import some
from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Definition
from gddc.state.decide.routes import route_of
from gddc.state.decide.steps import Decision, Record
from gddc.state.decide.stops import Remedy, Stop
from gddc.state.ledger.events import ReceiptIssued


def _decide(facts: Facts) -> Decision:
    if facts.is_accepted:
        return None
    route, receipt = route_of(facts), facts.receipt
    if step := route.objection(facts, "human-review"):
        return step
    if facts.history.answers.last_receipt != receipt:
        return Record(ReceiptIssued(receipt))
    variant = builder_of(facts).offered_variant(facts)
    named = receipt if replaced_unanswered(facts) else ""
    remedy = Remedy("review", facts.node.key, "accept", variant, named)
    asked, flagged = [ask.path for ask in facts.asks], facts.history.findings.flags
    reason = "its receipt needs your answer" + f", and it asks to change {some(asked)}" * bool(
        asked
    )
    reason += f", and it is flagged: {some([flag.line for flag in flagged], 2)}" * bool(flagged)
    stop = Stop("receipt", "human-review", reason, remedy, needs_a_look=facts.needs_a_person)
    return route.present(facts, stop)


def replaced_unanswered(facts: Facts) -> bool:
    """Whether the person may have read an earlier receipt, and be answering that one."""
    earlier = facts.history.answers.receipts[-2:-1]
    return bool(earlier) and ("human-review", earlier[0]) not in facts.history.answers.given


GATE = Definition(
    lambda case: case.rules.review.always or case.risk.g4 or case.human_gate,
    _decide,
    for_spikes=True,
)

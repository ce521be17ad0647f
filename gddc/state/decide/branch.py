"""Keeps the ledger and the node's branch in step, before any gate looks at the work."""

from gddc.model.plan import Gate
from gddc.model.text import some
from gddc.state.decide.facts import Facts
from gddc.state.decide.repair import call
from gddc.state.decide.steps import Decision, Evidence, Publish, Record, Sync, TakeMain, wait
from gddc.state.ledger.events import Parked


def upkeep(facts: Facts, gate: Gate) -> Decision:
    history, head = facts.history, facts.history.work.head
    if facts.node.each_variant() or (
        head is None and (facts.recipe.staff.by_person or history.calls.submission)
    ):
        return None
    if history.work.unpublished:
        return Publish(gate)
    if facts.tip != (head.commit if head else None):
        return Sync(gate)
    if history.work.conflict:
        return _resolve(facts)
    if head is None or history.work.behind or history.work.stacked_on != facts.stacked_commits:
        return TakeMain(gate)
    return Sync(gate) if head.changelog != facts.changelog else None


def _resolve(facts: Facts) -> Decision:
    conflict = facts.history.work.conflict
    assert conflict
    reason = f"its work conflicts with main in {some(conflict.files)}"
    remedy = f"Merge main into {facts.node.branch}"
    if facts.recipe.staff.by_person:
        return wait(conflict.gate, f"{reason}. {remedy}", f"gddc submit {facts.node.key}")
    if facts.history.attempt.tries("merge"):
        return Record(Parked(conflict.gate, reason, f"{remedy}, or launch it for another round."))
    return call(
        facts, "merge", evidence=Evidence("merge", "conflict", output="\n".join(conflict.files))
    )

"""Keeps the ledger and the node's branch in step, before any gate looks at the work."""

from gddc.model.plan import Gate
from gddc.model.text import some
from gddc.state.decide.builders.base import Setback
from gddc.state.decide.builders.choice import builder_of
from gddc.state.decide.facts import Facts
from gddc.state.decide.rounds import call
from gddc.state.decide.steps import Decision, Evidence, Publish, Record, Sync, TakeMain
from gddc.state.ledger.events import Conflicted, Parked


def upkeep(facts: Facts, gate: Gate) -> Decision:
    work, head = facts.history.work, facts.history.work.head
    if not builder_of(facts).has_a_branch(facts):
        return None
    if work.unpublished:
        return Publish(gate)
    if facts.tip != (head.commit if head else None):
        return Sync(gate)
    if work.conflict:
        return _resolve(facts, work.conflict)
    if head is None or work.behind or work.stacked_on != facts.stacked_commits:
        return TakeMain(gate)
    return Sync(gate) if head.changelog != facts.changelog else None


def _resolve(facts: Facts, conflict: Conflicted) -> Decision:
    gate, reason = conflict.gate, f"its work conflicts with main in {some(conflict.files)}"
    advice = f"Merge main into {facts.node.branch}"
    evidence = Evidence("merge", "conflict", output="\n".join(conflict.files))
    step = call(facts, "merge", evidence=evidence)
    if facts.history.attempt.tries("merge"):
        step = Record(Parked(gate, reason, f"{advice}, or launch it for another round."))
    return builder_of(facts).mend(facts, Setback(gate, reason, advice=advice), step)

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
    # In the train, its candidate follows its dependencies, and its work stays as it is.
    is_outdated = work.stacked_on != facts.stacked_commits and not facts.history.seat.has_place
    if head is None or work.behind or is_outdated:
        return TakeMain(gate)
    return Sync(gate) if head.changelog != facts.changelog else None


def _resolve(facts: Facts, conflict: Conflicted) -> Decision:
    """Each conflict gets one round, up to `builder_retries` conflicts."""
    attempt, stack = facts.history.attempt, facts.history.work.stack_under(conflict.marked)
    gate, other = conflict.gate, "the train" if stack else "main"
    reason = f"its work conflicts with {other} in {some(conflict.files)}"
    advice = f"Merge {conflict.marked.base[:10] if stack else 'main'} into {facts.node.branch}"
    evidence = Evidence("merge", "conflict", output="\n".join(conflict.files))
    step = call(facts, "merge", evidence=evidence)
    is_spent = attempt.tries("merge") >= facts.rules.limits.builder_retries
    if is_spent or attempt.tries("this-conflict"):
        said = attempt.gave_up.result.words if attempt.gave_up else ""
        detail = f"{said}\n\n{advice}, or launch it for another round.".strip()
        step = Record(Parked(gate, reason, detail))
    return builder_of(facts).mend(facts, Setback(gate, reason, advice=advice), step)

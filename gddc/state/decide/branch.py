"""Keeps the ledger and the node's branch in step, before any gate looks at the work."""

from gddc.model.plan import Gate
from gddc.model.text import some
from gddc.state.decide.facts import Situation
from gddc.state.decide.repair import call
from gddc.state.decide.steps import Decision, Evidence, Publish, Record, Sync, TakeMain, wait
from gddc.state.ledger.events import Parked


def upkeep(s: Situation, gate: Gate) -> Decision:
    history, head = s.history, s.history.head
    if s.node.each_variant() or (head is None and (s.recipe.staff.by_person or history.submission)):
        return None
    if history.unpublished:
        return Publish(gate)
    if s.tip != (head.commit if head else None):
        return Sync(gate)
    if history.conflict:
        return _resolve(s)
    if head is None or history.behind or history.stacked_on != s.footing:
        return TakeMain(gate)
    return Sync(gate) if head.changelog != s.changelog else None


def _resolve(s: Situation) -> Decision:
    conflict = s.history.conflict
    assert conflict
    reason = f"its work conflicts with main in {some(conflict.files)}"
    remedy = f"Merge main into {s.node.branch}"
    if s.recipe.staff.by_person:
        return wait(conflict.gate, f"{reason}. {remedy}", f"gddc submit {s.node.key}")
    if s.history.tries["merge"]:
        return Record(Parked(conflict.gate, reason, f"{remedy}, or launch it for another round."))
    return call(
        s, "merge", evidence=Evidence("merge", "conflict", output="\n".join(conflict.files))
    )

"""A node's state in a person's terms, with what is happening to it right now."""

from gddc.host import locks
from gddc.host.layout import Layout
from gddc.state.situation import Standing
from gddc.state.steps import Merge, Stop, wait


def condition(layout: Layout, standing: Standing) -> Stop:
    step, node = standing.step, standing.node
    if isinstance(step, Stop):
        return step
    history = standing.history
    if standing.recorded and is_in_hand(layout, node.subject):
        return Stop("building", step.gate, f"a run has it at {step.gate}")
    if history.waited:
        return wait(history.waited.gate, history.waited.reason, "doit")
    if history.call:
        return Stop("ready", step.gate, "the next run takes up its last call", "doit")
    reason = (
        "accepted, and the next run merges it"
        if isinstance(step, Merge) and standing.situation.answer
        else f"{step.gate} is next"
    )
    return Stop("ready", step.gate, reason, "doit")


def is_in_hand(layout: Layout, subject: str) -> bool:
    return any(locks.is_held(layout.lock(kind, subject)) for kind in ("nodes", "jobs"))

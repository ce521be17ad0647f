"""Keeps the list of a node's scenarios current, and stops at one that the plan lacks."""

from gddc.model.base import digest
from gddc.model.plan import Gate
from gddc.model.text import some
from gddc.state.decide.facts import Facts
from gddc.state.decide.steps import Decision, Inspect
from gddc.state.decide.stops import Remedy, Stop


def upkeep(facts: Facts, gate: Gate) -> Decision:
    history = facts.history
    may_have_some = facts.node.features or history.work.persons_rounds
    if not (history.work.head and may_have_some) or facts.node.kind == "Spike":
        return None
    if not history.work.inspected or history.work.inspected.key != inspection_key(facts):
        return Inspect(gate, inspection_key(facts))
    if unplanned := history.work.inspected.unplanned:
        reason = (
            f"{facts.node.branch} has a scenario that the plan lacks. Add {some(unplanned)} to "
            f"`paths` in {facts.node.file}"
        )
        return Stop("persons-work", gate, reason, Remedy("launch", facts.node.key))
    return None


def inspection_key(facts: Facts) -> str:
    return digest(facts.history.work.touched, facts.node.features, facts.rules.acceptance.dir)

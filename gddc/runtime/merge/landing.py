"""Lands a node's work on main as one commit, when its train says so."""

from gddc.runtime.branch import node_branch
from gddc.runtime.effects import perform
from gddc.runtime.merge.drafts import draft_for
from gddc.runtime.merge.routes import route_of
from gddc.runtime.turn import Turn
from gddc.state.decide import steps
from gddc.state.decide.facts import Facts

_AFTER_A_MOVE = steps.Publish | steps.Inspect | steps.CheckScope


def land(turn: Turn, facts: Facts, under: str) -> None:
    """Lands it, unless main no longer has the tree `under`. It starts inside the merge queue.

    The work moves onto main first, and must then pass its own gates once more. Their checks have
    their results from the candidate, so that runs none, and no mistake of the train's can land.
    """
    route = route_of(turn)
    main = route.base_for(facts)
    if main is None or turn.repo.tree_of(turn.work.main_tip()) != under:
        return
    is_spike = facts.node.kind == "Spike"  # whose record is put on any main
    if not is_spike and (facts.head.base != main or facts.history.main.landed_work):
        node_branch.move(turn, facts, "merge", main)
        while isinstance((now := turn.progress()).step, _AFTER_A_MOVE) and not now.unrecorded:
            perform(turn, now.facts, now.step)
        facts = now.facts
        if now.unrecorded or not isinstance(now.step, steps.Merge) or facts.head.base != main:
            return
    if draft := draft_for(turn, facts, main):
        route.land(facts, draft)

"""Lands a node's work on main as one commit."""

from gddc.runtime.branch import node_branch, rescue
from gddc.runtime.merge import queue
from gddc.runtime.merge.candidates import candidate_for
from gddc.runtime.merge.routes import route_of
from gddc.runtime.turn import Turn
from gddc.state.decide.facts import Facts


def merge(turn: Turn, facts: Facts) -> None:
    """Lands the work, or moves it onto a newer main. Its checks then run again, in the queue."""
    route = route_of(turn)
    if (main := route.base_for(facts)) is None:
        return
    is_spike = facts.node.kind == "Spike"  # whose record is put on any main
    if not is_spike and (facts.head.base != main or facts.history.main.landed_work):
        queue.count_a_move(turn)
        node_branch.take_main(turn, facts, "merge")
    elif (candidate := candidate_for(turn, facts, main)) and route.land(facts, candidate):
        turn.leave_queue()  # in a large repo the rest takes long, and the next node need not wait
        rescue.clear(turn)

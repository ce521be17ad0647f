"""merge: the work is on main, as one commit."""

from gddc.state.decide.facts import Facts
from gddc.state.decide.gate import Definition
from gddc.state.decide.main_branch import push_if_due
from gddc.state.decide.routes import route_of
from gddc.state.decide.steps import Decision, Merge
from gddc.state.decide.stops import waits_for


def _decide(facts: Facts) -> Decision:
    if facts.history.main.landed_round != facts.history.work.rounds:
        if facts.open_dependencies:
            return waits_for(facts.open_dependencies, "merge")
        return route_of(facts).objection(facts, "merge") or Merge("merge")
    return push_if_due(facts, "merge")


GATE = Definition(lambda case: True, _decide, for_spikes=True, rule_tables=("g2", "g3"))
